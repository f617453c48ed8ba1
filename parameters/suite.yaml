# Does a PAWS score hold on ordinary pairs? Scores each model on PAWS-Wiki test and on PARAPHRASUS.
# All the data downloads by itself. For a quick first look, add  -p limit 1000
output_dir: outputs/suite
steps:
  scores:
    notebook: 02_score
    # So that both runs score one model, trained without any sentence of either.
    parameters: {options: {evaluate_on: [paws_wiki, paraphrasus]}}
    grid:
      dataset: [paws_wiki, paraphrasus]
      model:
        - majority
        - bow
        - {name: edits on PAWS, model: edits, train: paws_wiki/dev}
        - {name: edits on PAWS + ordinary, model: edits, train: [paws_wiki/dev, mrpc/train, stsb/train]}
        # - {name: my-model, model: "file:predictions/{dataset}.csv", options: {trained_on: mrpc/train}}
  suite:
    notebook: 09_suite
    parameters: {runs: "{scores}"}
