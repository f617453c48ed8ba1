# From a sheet of ratings to agreement, a gold standard and the indices that track it.
# It runs on the sample, which is model-written and model-labelled. For your own sheet:
#   paws-eval run parameters/ratings.yaml -p ratings my_ratings.xlsx -p rubric my_rubric.yaml
# Then fill in outputs/ratings/gold/queue.xlsx, and give the same command again.
output_dir: outputs/ratings
steps:
  agreement:
    notebook: 06_agreement
    parameters: {ratings: sample, rubric: ulpc}
  gold:
    notebook: 07_gold
    parameters: {ratings: sample, rubric: ulpc}
  indices:
    notebook: 08_indices
    optional: true    # skipped for ratings that have no texts
    parameters: {gold: "{gold}/gold.csv", ratings: sample, rubric: ulpc}
