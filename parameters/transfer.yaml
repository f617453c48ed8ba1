# The experiment of Table 7 in Zhang, Baldridge and He (2019). A model that is trained on ordinary
# question pairs (QQP) does well on them, fails on PAWS-QQP, and recovers when PAWS joins its
# training data.
#
# Put your QQP files in data/qqp/, or change the three paths. PAWS-QQP has to be in data_dir
# (docs/paws-qqp.md). These files are a small part of the paper's training data, which has over
# 380,000 pairs, so the figures on QQP are not comparable with the published ones.
output_dir: outputs/transfer
steps:
  scores:
    notebook: 02_score
    grid:
      model: [edits]
      dataset:
        - {name: qqp, dataset: data/qqp/test.tsv}
        - paws_qqp
      train:
        - name: trained on qqp
          train: [&first data/qqp/dev.tsv, &second data/qqp/quora-dev.csv]
        - name: trained on qqp and paws
          train: [*first, *second, paws_qqp/train]
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}"}
