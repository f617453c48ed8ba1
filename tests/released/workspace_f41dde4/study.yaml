output_dir: outputs/study
steps:
  scores:
    notebook: 02_score
    parameters: {resamples: 50, limit: 40}
    grid: {model: [bow]}
  gold:
    notebook: 07_gold
    parameters: {ratings: ratings.csv, rubric: rubric.yaml}
