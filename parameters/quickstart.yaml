# Both tracks on the packaged sample, offline. The sample is model-written and model-labelled, and
# is not a benchmark.
output_dir: outputs/quickstart
steps:
  data:
    notebook: 01_load_data
    grid: {dataset: [sample]}
  scores:
    notebook: 02_score
    parameters: {dataset: sample, threshold_split: dev}
    grid: {model: [majority, bow, edits]}
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}"}
  diagnose:
    notebook: 04_diagnose
    parameters: {run: "{scores}/edits"}
  agreement:
    notebook: 06_agreement
    parameters: {ratings: sample, rubric: ulpc}
  gold:
    notebook: 07_gold
    parameters: {ratings: sample, rubric: ulpc}
  indices:
    notebook: 08_indices
    parameters: {gold: "{gold}/gold.csv", ratings: sample, rubric: ulpc}
