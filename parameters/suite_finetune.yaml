# Fine-tunes a small NLI model on PAWS and ordinary pairs, then scores it on PAWS-Wiki test and on
# PARAPHRASUS. It needs the `models` extra. If it is interrupted, the same command goes on.
output_dir: outputs/suite_finetune
steps:
  tuned:
    notebook: 05_finetune
    parameters:
      train: [paws_wiki/dev, mrpc/train, stsb/train]
      evaluate_on: [paws_wiki, paraphrasus]
      context: 4
      validation_share: 0.05
  scores:
    notebook: 02_score
    parameters: {name: DeBERTa on PAWS + ordinary, model: "classifier:{tuned}/model"}
    grid: {dataset: [paws_wiki, paraphrasus]}
  suite:
    notebook: 09_suite
    parameters: {runs: "{scores}"}
