files: [diagnosis.pdf, diagnosis.png, run.json, slices.pdf, slices.png]
records: {}
tables:
  errors.csv:
    columns: [id, error, label, score, sentence1, sentence2, moved, changed]
    length: 70
    compared: [id, label, score, moved, changed]
    rows:
    - [1, 1, 0, dentist the boy, was by]
    - [9, 1, 0, Yesterday yesterday, dropped fell]
    - [14, 0, 1, red green, null]
    - [20, 0, 1, Italian, a Spaniard an Spanish]
    - [27, 1, 0, flooding deforestation Deforestation, is increased by increases]
    - [30, 0, 1, sea air, null]
    - [34, 1, 0, summer winter, More Fewer]
    - [38, 1, 0, The twins two former rivals Two the, null]
    - [44, 1, 0, the moon which, null]
    - [52, 1, 0, using walnut husks and onion skins Using, null]
    - [59, 1, 0, for a Spaniard For, null]
    - [63, 1, 0, the wool merchants moved inland The, regained recovered]
    - [67, 1, 0, guide climbers, were by]
    - [71, 1, 0, Rent first the electricity bill fifteenth The rent, null]
    - [76, 1, 0, just Just, before after]
    - [82, 1, 0, drummer band s manager, null]
    - [87, 1, 0, frost Frost, were spoiled by ruined]
    - [91, 1, 0, brewery abbey, null]
    - [94, 1, 0, the surgeon thanked anaesthetist The, null]
    - [100, 1, 0, null, and which]
    - [103, 0, 1, the adults live on land, whereas while]
    - [108, 0, 1, planet moon, null]
    - [113, 0, 1, digital paper, null]
    - [120, 1, 0, insurer builder, was by]
  probes.csv:
    columns: [probe, expected, n, as_expected, low, high, mean_score, mean_change]
    length: 4
    compared: [probe, n, as_expected, mean_score, mean_change]
    rows:
    - [exchanged, 20, 1, 0.45, 0]
    - [itself, 20, 1, 1, 0.55]
    - [shuffled, 20, 1, 0, 0.45]
    - [unrelated, 20, 1, 0, 0.45]
  reliance.csv:
    columns: [measure, meaning, scores, labels, n]
    length: 3
    compared: [measure, scores, labels, n]
    rows:
    - [overlap_r2, 0.033524, 0.032025, 120]
    - [inversion_r, -0.469975, 0.274281, 77]
    - [reordered_roc_auc, 0.407692, null, 77]
  slices.csv:
    columns: [slice, value, n, paraphrases, answered_yes, accuracy, low, high]
    length: 20
    compared: [n, paraphrases, answered_yes, accuracy]
    rows:
    - [120, 0.466667, 0.266667, 0.416667]
    - [64, 0, 0.359375, 0.640625]
    - [56, 1, 0.160714, 0.160714]
    - [9, 0.666667, 0, 0.333333]
    - [9, 0.777778, 0.222222, 0.222222]
    - [21, 0.714286, 0.190476, 0.285714]
    - [4, 0.75, 0.25, 0.5]
    - [77, 0.324675, 0.324675, 0.480519]
    - [7, 0.714286, 0.285714, 0.571429]
    - [2, 0.5, 1, 0.5]
    - [27, 0.296296, 0.481481, 0.444444]
    - [84, 0.5, 0.178571, 0.392857]
    - [33, 0.393939, 0.181818, 0.606061]
    - [35, 0.514286, 0.257143, 0.342857]
    - [25, 0.52, 0.4, 0.32]
    - [27, 0.444444, 0.259259, 0.37037]
    - [77, 0.324675, 0.324675, 0.480519]
    - [43, 0.72093, 0.162791, 0.302326]
    - [113, 0.460177, 0.283186, 0.415929]
    - [7, 0.571429, 0, 0.428571]
