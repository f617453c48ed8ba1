# Both tracks on the packaged sample, offline. The sample is model-written and model-labelled, and
# is not a benchmark.
output_dir: outputs/quickstart
steps:
  data:
    notebook: 01_load_data
    grid: {dataset: [sample]}
  scores:
    notebook: 02_score
    after: []    # It needs no step above, so it starts at once.
    parameters: {dataset: sample, threshold_split: dev}
    grid: {model: [majority, bow, edits]}
  compare:
    notebook: 03_compare
    after: [scores]
    parameters: {runs: "{scores}"}
  diagnose:
    notebook: 04_diagnose
    after: [scores]
    parameters: {run: "{scores}/edits"}
  agreement:
    notebook: 06_agreement
    after: []
    parameters: {ratings: sample, rubric: ulpc}
  gold:
    notebook: 07_gold
    after: []
    parameters: {ratings: sample, rubric: ulpc}
  indices:
    notebook: 08_indices
    after: [gold]
    parameters: {gold: "{gold}/gold.csv", ratings: sample, rubric: ulpc}
