files: [leaderboard.md, leaderboard.tex, leaderboard_sample_test.pdf, leaderboard_sample_test.png, pr_curves_sample_test.pdf, pr_curves_sample_test.png, run.json]
records: {}
tables:
  hard_pairs_sample_test.csv:
    columns: [id, label, mean_score, sentence1, sentence2]
    length: 11
    compared: [id, label, mean_score]
    rows:
    - [91, 1, 0.032541]
    - [84, 1, 0.071197]
    - [82, 1, 0.071994]
    - [10, 1, 0.078995]
    - [20, 0, 0.887906]
    - [38, 1, 0.119054]
    - [28, 1, 0.165722]
    - [120, 1, 0.172677]
    - [67, 1, 0.210181]
    - [33, 0, 0.784681]
    - [89, 1, 0.240367]
  leaderboard.csv:
    columns: [data, model, trained_on, among_best, accuracy, accuracy_low, accuracy_high, accuracy_sd, pr_auc, pr_auc_low, pr_auc_high, pr_auc_sd, average_precision, average_precision_low, average_precision_high, average_precision_sd, seeds, n, unanswered, score_kind, warnings, signature]
    length: 2
    compared: [data, model, trained_on, accuracy, accuracy_sd, pr_auc, pr_auc_sd, average_precision, average_precision_sd, seeds, n, unanswered, score_kind]
    rows:
    - [sample/test, edits, sample/train, 0.833333, null, 0.91782, null, 0.918526, null, 1, 120, 0, probability]
    - [sample/test, 'python:same_start.predict', unknown, 0.416667, null, 0.416815, null, 0.436868, null, 1, 120, 0, label]
  leaderboard_sample_test.csv:
    columns: [data, model, trained_on, among_best, accuracy, accuracy_low, accuracy_high, accuracy_sd, pr_auc, pr_auc_low, pr_auc_high, pr_auc_sd, average_precision, average_precision_low, average_precision_high, average_precision_sd, seeds, n, unanswered, score_kind, warnings, signature]
    length: 2
    compared: [data, model, trained_on, accuracy, accuracy_sd, pr_auc, pr_auc_sd, average_precision, average_precision_sd, seeds, n, unanswered, score_kind]
    rows:
    - [sample/test, edits, sample/train, 0.833333, null, 0.91782, null, 0.918526, null, 1, 120, 0, probability]
    - [sample/test, 'python:same_start.predict', unknown, 0.416667, null, 0.416815, null, 0.436868, null, 1, 120, 0, label]
  pairwise.csv:
    columns: [data, model_a, model_b, accuracy_difference, accuracy_low, accuracy_high, accuracy_p, accuracy_p_holm, pr_auc_difference, pr_auc_low, pr_auc_high, pr_auc_p, pr_auc_p_holm, right_to_wrong, wrong_to_right, mcnemar_p]
    length: 1
    compared: [data, model_a, model_b, accuracy_difference, pr_auc_difference, right_to_wrong, wrong_to_right]
    rows:
    - [sample/test, edits, 'python:same_start.predict', 0.416667, 0.501004, 59, 9]
  pairwise_sample_test.csv:
    columns: [data, model_a, model_b, accuracy_difference, accuracy_low, accuracy_high, accuracy_p, accuracy_p_holm, pr_auc_difference, pr_auc_low, pr_auc_high, pr_auc_p, pr_auc_p_holm, right_to_wrong, wrong_to_right, mcnemar_p]
    length: 1
    compared: [data, model_a, model_b, accuracy_difference, pr_auc_difference, right_to_wrong, wrong_to_right]
    rows:
    - [sample/test, edits, 'python:same_start.predict', 0.416667, 0.501004, 59, 9]
  warnings_sample_test.csv:
    columns: [note, warning]
    length: 1
    compared: []
    rows: []
