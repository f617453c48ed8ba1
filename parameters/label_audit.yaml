# Which labels are wrong? Audits PAWS-Wiki test with three models, and MRPC's training set in folds.
# The data downloads. Each audit writes to_label.xlsx in its folder: have that filled in, and run
# the study again for the estimates.
output_dir: outputs/label_audit
steps:
  scores:
    notebook: 02_score
    parameters: {dataset: paws_wiki}
    grid:
      model:
        - {name: edits, model: edits, train: paws_wiki/dev}
        - bow
        - majority
  test_set:
    notebook: 13_label_audit
    parameters: {runs: "{scores}", budget: 300}
  training_set:
    notebook: 13_label_audit
    after: []
    parameters: {dataset: mrpc/train, model: edits, folds: 5, budget: 300}
