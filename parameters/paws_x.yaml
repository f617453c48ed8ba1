# PAWS-X test in seven languages. The comparison has a table of accuracy by language and model.
# Pairs with the placeholder NS are kept, as in published figures; to leave them out, add
#   -p drop_placeholders true
output_dir: outputs/paws_x
steps:
  scores:
    notebook: 02_score
    grid:
      dataset:
        - {dataset: paws_x_en, train: paws_x_en/dev}
        - {dataset: paws_x_de, train: paws_x_de/dev}
        - {dataset: paws_x_es, train: paws_x_es/dev}
        - {dataset: paws_x_fr, train: paws_x_fr/dev}
        - {dataset: paws_x_ja, train: paws_x_ja/dev}
        - {dataset: paws_x_ko, train: paws_x_ko/dev}
        - {dataset: paws_x_zh, train: paws_x_zh/dev}
      model: [majority, bow, edits]
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}"}
