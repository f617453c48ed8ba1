# papermill notebooks/03_compare.ipynb outputs/compare.ipynb -f parameters/papermill/compare.yaml
runs: outputs/single
output_dir: outputs/single_compared
