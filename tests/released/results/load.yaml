files: [pairs_to_score.jsonl, run.json, summary.json, word_order.pdf, word_order.png, word_overlap.pdf, word_overlap.png]
records:
  summary.json: {name: sample/dev, fingerprint: 9bf2db4b605d, n: 60, positives: 27, negatives: 33, left_out: 0, majority_accuracy: 0.55, sentences: 91, groups: 31, largest_group: 3, word_measures.not a paraphrase.overlap: 0.972811, word_measures.not a paraphrase.inversion: 0.187768, word_measures.not a paraphrase.length: 11.757576, word_measures.not a paraphrase.same_words: 0.787879, word_measures.paraphrase.overlap: 0.94188,
    word_measures.paraphrase.inversion: 0.303373, word_measures.paraphrase.length: 11.740741, word_measures.paraphrase.same_words: 0.481481}
tables:
  examples.csv:
    columns: [id, sentence1, sentence2, label]
    length: 6
    compared: [id, label]
    rows:
    - [27, not a paraphrase]
    - [36, not a paraphrase]
    - [41, not a paraphrase]
    - [60, paraphrase]
    - [29, paraphrase]
    - [12, paraphrase]
  label_balance.csv:
    columns: [label, pairs, share]
    length: 2
    compared: [label, pairs, share]
    rows:
    - [not a paraphrase, 33, 0.55]
    - [paraphrase, 27, 0.45]
  odd_pairs.csv:
    columns: [oddity, id]
    length: 0
    compared: []
    rows: []
  oddities.csv:
    columns: [oddity, pairs, share, ids]
    length: 8
    compared: [pairs, share, ids]
    rows:
    - [0, 0, null]
    - [0, 0, null]
    - [0, 0, null]
    - [0, 0, null]
    - [0, 0, null]
    - [0, 0, null]
    - [0, 0, null]
    - [0, 0, null]
  word_measures.csv:
    columns: [label, overlap, inversion, length, same_words]
    length: 2
    compared: [label, overlap, inversion, length, same_words]
    rows:
    - [not a paraphrase, 0.972811, 0.187768, 11.757576, 0.787879]
    - [paraphrase, 0.94188, 0.303373, 11.740741, 0.481481]
