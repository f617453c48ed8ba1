output_dir: outputs/study
steps:
  scores:
    notebook: 02_score
    parameters: {dataset: sample, resamples: 200}
    grid:
      model:
        - {model: bow, threshold: 0.9}
        - {model: edits, threshold_split: dev, target_precision: 0.6}
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}", resamples: 200}
  gold:
    notebook: 07_gold
    after: []
    parameters: {ratings: ratings.csv, rubric: rubric.yaml}
