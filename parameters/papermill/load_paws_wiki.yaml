# papermill notebooks/01_load_data.ipynb outputs/load_paws_wiki.ipynb -f parameters/papermill/load_paws_wiki.yaml
dataset: paws_wiki
split: test
output_dir: outputs/single/paws_wiki_data
