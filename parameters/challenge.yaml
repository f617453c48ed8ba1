# From your own sentences to a table of models by rule. It runs offline on the sample. For your file:
#   paws-eval run parameters/challenge.yaml -p sentences my_sentences.txt
# The labels are rule-made. Correct any in outputs/challenge/challenge/challenge.csv, and give the
# same command again.
output_dir: outputs/challenge
steps:
  challenge:
    notebook: 10_challenge
    parameters: {sentences: sample}
  scores:
    notebook: 02_score
    # `edits` learns much more from paws_wiki/dev, which downloads: add `-p train paws_wiki/dev`.
    parameters: {dataset: "{challenge}/challenge.csv", dataset_name: challenge, train: sample/train}
    grid:
      model:
        - bow
        - edits
        # - embedding:sentence-transformers/all-MiniLM-L6-v2
        # - nli:cross-encoder/nli-deberta-v3-xsmall
        # - {name: my-cache, model: "python:my_cache.similarity", threshold: 0.85}
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}", by: rule}
  diagnose:
    notebook: 04_diagnose
    after: [scores]
    grid: {run: "{scores}"}
