# papermill notebooks/02_score.ipynb outputs/score_paws_wiki.ipynb -f parameters/papermill/score_paws_wiki.yaml
dataset: paws_wiki
split: test
model: bow
output_dir: outputs/single/paws_wiki_bow
