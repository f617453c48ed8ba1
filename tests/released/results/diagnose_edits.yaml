files: [diagnosis.pdf, diagnosis.png, run.json, slices.pdf, slices.png]
records: {}
tables:
  errors.csv:
    columns: [id, error, label, score, sentence1, sentence2, moved, changed]
    length: 20
    compared: [id, label, score, moved, changed]
    rows:
    - [91, 1, 0.065082, brewery abbey, null]
    - [84, 1, 0.142394, primer filler, before after]
    - [82, 1, 0.143987, drummer band s manager, null]
    - [10, 1, 0.15799, France and imports wine from, null]
    - [35, 0, 0.789912, by the total cost, null]
    - [20, 0, 0.775811, Italian, a Spaniard an Spanish]
    - [110, 0, 0.764441, On clear days mainland island on, null]
    - [38, 1, 0.238107, The twins two former rivals Two the, null]
    - [50, 0, 0.70888, drought the, raised worsened]
    - [98, 1, 0.301687, viola violin, null]
    - [28, 1, 0.331445, whereas the adults live on land, null]
    - [75, 0, 0.666094, Every hour to the archive every, null]
    - [120, 1, 0.345354, insurer builder, was by]
    - [57, 0, 0.610818, because the minister resigned, null]
    - [25, 0, 0.601264, the anaesthetist thanked surgeon The, null]
    - [67, 1, 0.420361, guide climbers, were by]
    - [22, 0, 0.572208, null, More Fewer]
    - [33, 0, 0.569361, children slow, null]
    - [96, 0, 0.551402, courier the receptionist, to]
    - [89, 1, 0.480733, sea air in November, warmer cooler]
  probes.csv:
    columns: [probe, expected, n, as_expected, low, high, mean_score, mean_change]
    length: 4
    compared: [probe, n, as_expected, mean_score, mean_change]
    rows:
    - [exchanged, 20, 1, 0.399392, 0]
    - [itself, 20, 1, 0.544674, 0.305651]
    - [shuffled, 20, 0.6, 0.452602, 0.319187]
    - [unrelated, 20, 0, 0.584774, 0.299901]
  reliance.csv:
    columns: [measure, meaning, scores, labels, n]
    length: 3
    compared: [measure, scores, labels, n]
    rows:
    - [overlap_r2, 0.071225, 0.032025, 120]
    - [inversion_r, 0.377009, 0.274281, 77]
    - [reordered_roc_auc, 0.907692, null, 77]
  slices.csv:
    columns: [slice, value, n, paraphrases, answered_yes, accuracy, low, high]
    length: 20
    compared: [n, paraphrases, answered_yes, accuracy]
    rows:
    - [120, 0.466667, 0.466667, 0.833333]
    - [64, 0, 0.15625, 0.84375]
    - [56, 1, 0.821429, 0.821429]
    - [9, 0.666667, 0.666667, 1]
    - [9, 0.777778, 0.888889, 0.888889]
    - [21, 0.714286, 0.619048, 0.714286]
    - [4, 0.75, 1, 0.75]
    - [77, 0.324675, 0.324675, 0.844156]
    - [7, 0.714286, 0.857143, 0.857143]
    - [2, 0.5, 1, 0.5]
    - [27, 0.296296, 0.259259, 0.814815]
    - [84, 0.5, 0.488095, 0.845238]
    - [33, 0.393939, 0.454545, 0.818182]
    - [35, 0.514286, 0.428571, 0.742857]
    - [25, 0.52, 0.48, 0.88]
    - [27, 0.444444, 0.518519, 0.925926]
    - [77, 0.324675, 0.324675, 0.844156]
    - [43, 0.72093, 0.72093, 0.813953]
    - [113, 0.460177, 0.460177, 0.840708]
    - [7, 0.571429, 0.571429, 0.714286]
