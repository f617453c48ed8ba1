name: two dimensions
dimensions:
  entailment: {min: 1, max: 6}
  quality:
    min: 1
    max: 6
    step: 1
    review_gap: 2
    cut: 4
    short: PQ
    aliases: [paraphrase_quality]
    high_means: a good paraphrase
