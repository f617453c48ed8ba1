output_dir: outputs/study
steps:
  scores:
    notebook: 02_score
    parameters: {resamples: 50}
    grid:
      model: [bow, {name: same start, model: "python:same_start.predict"}]
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}", resamples: 50}
