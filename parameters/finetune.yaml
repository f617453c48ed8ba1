# Fine-tunes a small NLI model for PAWS-Wiki and for PAWS-QQP, and compares each with `edits`. It
# needs the `models` extra. The runs on PAWS-QQP are skipped until data_dir holds it
# (docs/paws-qqp.md).
output_dir: outputs/finetune
steps:
  tuned:
    notebook: 05_finetune
    parameters: {context: 4}
    grid:
      train:
        - {name: wiki, train: paws_wiki/dev}
        - {name: qqp, train: paws_qqp/train, optional: true}
  scores:
    notebook: 02_score
    grid:
      dataset:
        - {name: wiki fine-tuned, dataset: paws_wiki, model: "classifier:{tuned}/wiki/model"}
        - {name: wiki edits, dataset: paws_wiki, model: edits, train: paws_wiki/dev}
        - {name: qqp fine-tuned, dataset: paws_qqp, model: "classifier:{tuned}/qqp/model", optional: true}
        - {name: qqp edits, dataset: paws_qqp, model: edits, optional: true}
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}"}
