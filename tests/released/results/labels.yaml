files: [confusion.pdf, confusion.png, metrics.json, pr_curve.pdf, pr_curve.png, run.json, score_histogram.pdf, score_histogram.png]
records:
  metrics.json:
    n: 120
    positives: 56
    unanswered: 0
    accuracy: 0.416667
    pr_auc: 0.416815
    average_precision: 0.436868
    majority_accuracy: 0.533333
    resampling.unit: group
    resampling.units: 66
    resampling.resamples: 50
    resampling.seed: 0
    score_kind: label
    name: python:same_start.predict
    model: python:same_start.predict
    settings: {}
    trained_on: unknown
    scores_new_pairs: true
    data: sample/test
    fingerprint: 71702e5702a4
    parameters.dataset: sample
    parameters.split: ''
    parameters.data_dir: ''
    parameters.columns: {}
    parameters.drop_placeholders: false
    parameters.model: python:same_start.predict
    parameters.train: ''
    parameters.options: {}
tables:
  classes.csv:
    columns: [class, precision, recall, f1, pairs]
    length: 2
    compared: [class, precision, recall, f1, pairs]
    rows:
    - [not a paraphrase, 0.465909, 0.640625, 0.539474, 64]
    - [paraphrase, 0.28125, 0.160714, 0.204545, 56]
  confusion.csv:
    columns: [label, 'no', 'yes']
    length: 2
    compared: [label, 'no', 'yes']
    rows:
    - [not a paraphrase, 41, 23]
    - [paraphrase, 47, 9]
  metrics.csv:
    columns: [metric, value, low, high]
    length: 5
    compared: [value]
    rows:
    - [0.416667]
    - [0.416815]
    - [0.436868]
    - [0.533333]
    - [0.466667]
  pr_curve.csv:
    columns: [threshold, precision, recall]
    length: 3
    compared: [threshold, precision, recall]
    rows:
    - [0, 0.466667, 1]
    - [1, 0.28125, 0.160714]
    - [null, 1, 0]
  scores.csv:
    columns: [id, group, label, score]
    length: 120
    compared: [id, group, label, score]
    rows:
    - [1, 1, 1, 0]
    - [2, 2, 0, 0]
    - [3, 3, 0, 0]
    - [4, 4, 0, 0]
    - [5, 5, 0, 0]
    - [6, 6, 0, 0]
    - [7, 7, 0, 1]
    - [8, 8, 1, 0]
    - [9, 9, 1, 0]
    - [10, 10, 1, 0]
    - [11, 11, 1, 0]
    - [12, 12, 0, 0]
    - [13, 13, 0, 0]
    - [14, 14, 0, 1]
    - [15, 15, 0, 0]
    - [16, 16, 1, 1]
    - [17, 8, 0, 0]
    - [18, 18, 1, 0]
    - [19, 19, 0, 1]
    - [20, 20, 0, 1]
    - [21, 21, 0, 0]
    - [22, 22, 0, 0]
    - [23, 14, 1, 1]
    - [24, 7, 0, 1]
    - [25, 25, 0, 0]
    - [26, 26, 1, 0]
    - [27, 27, 1, 0]
    - [28, 3, 1, 0]
    - [29, 29, 0, 1]
    - [30, 30, 0, 1]
    - [31, 31, 1, 0]
    - [32, 32, 0, 0]
    - [33, 33, 0, 1]
    - [34, 22, 1, 0]
    - [35, 35, 0, 0]
    - [36, 36, 0, 1]
    - [37, 37, 0, 1]
    - [38, 38, 1, 0]
    - [39, 13, 0, 1]
    - [40, 10, 0, 0]
    - [41, 36, 1, 0]
    - [42, 42, 0, 0]
    - [43, 8, 0, 0]
    - [44, 44, 1, 0]
    - [45, 45, 1, 0]
    - [46, 46, 1, 1]
    - [47, 47, 1, 0]
    - [48, 48, 0, 0]
    - [49, 49, 0, 0]
    - [50, 50, 0, 0]
    - [51, 47, 0, 0]
    - [52, 52, 1, 0]
    - [53, 33, 1, 0]
    - [54, 54, 1, 0]
    - [55, 55, 0, 0]
    - [56, 45, 0, 0]
    - [57, 57, 0, 0]
    - [58, 52, 0, 0]
    - [59, 20, 1, 0]
    - [60, 29, 1, 0]
    - [61, 31, 0, 0]
    - [62, 62, 0, 1]
    - [63, 12, 1, 0]
    - [64, 50, 1, 0]
    - [65, 65, 0, 0]
    - [66, 7, 1, 0]
    - [67, 2, 1, 0]
    - [68, 57, 1, 0]
    - [69, 69, 0, 1]
    - [70, 62, 1, 1]
    - [71, 71, 1, 0]
    - [72, 4, 1, 1]
    - [73, 69, 0, 1]
    - [74, 74, 1, 0]
    - [75, 75, 0, 0]
    - [76, 49, 1, 0]
    - [77, 77, 0, 0]
    - [78, 78, 1, 0]
    - [79, 75, 1, 0]
    - [80, 15, 1, 1]
    - [81, 81, 0, 0]
    - [82, 5, 1, 0]
    - [83, 83, 1, 1]
    - [84, 81, 1, 0]
    - [85, 85, 0, 0]
    - [86, 32, 1, 0]
    - [87, 87, 1, 0]
    - [88, 65, 1, 0]
    - [89, 30, 1, 0]
    - [90, 90, 0, 0]
    - [91, 37, 1, 0]
    - [92, 55, 1, 0]
    - [93, 26, 0, 1]
    - [94, 25, 1, 0]
    - [95, 95, 0, 0]
    - [96, 16, 0, 0]
    - [97, 54, 0, 1]
    - [98, 98, 1, 1]
    - [99, 99, 1, 0]
    - [100, 6, 1, 0]
    - [101, 45, 0, 1]
    - [102, 46, 0, 1]
    - [103, 3, 0, 1]
    - [104, 1, 0, 0]
    - [105, 69, 1, 0]
    - [106, 78, 0, 0]
    - [107, 107, 1, 0]
    - [108, 44, 0, 1]
    - [109, 48, 1, 0]
    - [110, 18, 0, 0]
    - [111, 111, 0, 0]
    - [112, 22, 0, 1]
    - [113, 113, 0, 1]
    - [114, 114, 0, 0]
    - [115, 115, 1, 0]
    - [116, 13, 1, 1]
    - [117, 42, 0, 0]
    - [118, 71, 0, 1]
    - [119, 27, 0, 0]
    - [120, 95, 1, 0]
