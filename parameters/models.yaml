# A classifier, an NLI model, an embedding model and two language models in one table, beside the
# built-in scorers. It needs the `models` extra, and downloads about 2 GB. The runs on PAWS-QQP are
# skipped until data_dir holds it (docs/paws-qqp.md). Add `-p dataset sample` for a quick trial.
output_dir: outputs/models
steps:
  scores:
    notebook: 02_score
    grid:
      dataset:
        - {dataset: paws_wiki, train: paws_wiki/dev}
        - {dataset: paws_qqp, train: paws_qqp/train, optional: true}
      model:
        - majority
        - edits
        - classifier:cross-encoder/stsb-distilroberta-base
        - nli:cross-encoder/nli-deberta-v3-small
        - embedding:sentence-transformers/all-MiniLM-L6-v2
        - llm:google/flan-t5-small
        - llm:HuggingFaceTB/SmolLM2-135M-Instruct
        # - {name: fine-tuned, model: "classifier:outputs/05_finetune/model"}
        # - {model: "api:my-model", options: {base_url: "http://localhost:8000/v1"}}
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}"}
