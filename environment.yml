# conda env create -f environment.yml && conda activate paws-eval
name: paws-eval
channels: [conda-forge, nodefaults]
dependencies:
  - python>=3.11
  - chardet>=7.4
  - filelock>=3.16
  - huggingface_hub>=1.32
  - ipykernel>=6.29
  - ipython>=8.18
  - jinja2>=3.1.6
  - joblib>=1.2
  - jupyter_client>=8.6
  - jupyterlab>=4.2
  - matplotlib-base>=3.10
  - nbclient>=0.8
  - nbconvert>=7.16.5
  - nbformat>=5.10
  - numpy>=2.0
  - openpyxl>=3.1.5
  - pandas>=3.0.1
  - papermill>=2.7
  - platformdirs>=4.0
  - pyarrow>=18
  - pydantic>=2.7
  - python-calamine>=0.5.4
  - pyyaml>=6.0
  - rapidfuzz>=3.10
  - scikit-learn>=1.6
  - scipy>=1.15
  - socksio>=1.0
  - spacy>=3.8,<3.9
  - spacy-model-en_core_web_sm
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - xlrd>=2.0.1
  - pip
  - pip:
      - PyStemmer>=3.1  # conda-forge's older build gives other stems
      - --editable .[test]
