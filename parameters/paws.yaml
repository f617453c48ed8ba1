# The built-in scorers on PAWS-Wiki test and PAWS-QQP dev. PAWS-Wiki downloads by itself. PAWS-QQP
# has to be rebuilt (docs/paws-qqp.md), so its runs are skipped until data_dir holds it.
output_dir: outputs/paws
steps:
  data:
    notebook: 01_load_data
    grid:
      dataset: [paws_wiki, {dataset: paws_qqp, optional: true}]
  scores:
    notebook: 02_score
    after: []    # It needs no step above, so it starts at once.
    grid:
      dataset:
        # Dev shares no sentence with test. paws_wiki/train is six times as large.
        - {dataset: paws_wiki, train: paws_wiki/dev}
        - {dataset: paws_qqp, train: paws_qqp/train, optional: true}
      model:
        - majority
        - bow
        - edits
        # - {name: my-model, model: "file:predictions/{dataset}.csv"}
  compare:
    notebook: 03_compare
    after: [scores]
    parameters: {runs: "{scores}"}
  diagnose:
    notebook: 04_diagnose
    after: [scores]
    grid: {run: "{scores}"}
