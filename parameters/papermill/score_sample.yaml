# papermill notebooks/02_score.ipynb outputs/score_sample.ipynb -f parameters/papermill/score_sample.yaml
dataset: sample
model: edits
threshold_split: dev
output_dir: outputs/single/sample_edits
