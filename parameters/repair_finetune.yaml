# As repair.yaml, for a transformer: fine-tunes an NLI model on PAWS, ordinary pairs and a challenge
# set. It needs the `models` extra. If it is interrupted, the same command goes on.
output_dir: outputs/repair_finetune
steps:
  test:
    notebook: 10_challenge
    parameters: {sentences: paws_wiki/test, part: test}
  learn:
    notebook: 10_challenge
    parameters: {sentences: stsb/train, part: train, max_sentences: 8000}
  tuned:
    notebook: 05_finetune
    parameters:
      base_model: cross-encoder/nli-deberta-v3-base
      train: [paws_wiki/dev, mrpc/train, stsb/train, "{learn}/challenge.csv"]
      evaluate_on: [paws_wiki, paraphrasus, "{test}/challenge.csv"]
      context: 4
      frozen_layers: 6
      validation_share: 0.02
  scores:
    notebook: 02_score
    parameters: {name: repaired DeBERTa, model: "classifier:{tuned}/model"}
    grid:
      dataset:
        - {name: challenge, dataset: "{test}/challenge.csv", dataset_name: challenge}
        - paws_wiki
        - paraphrasus
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}"}
