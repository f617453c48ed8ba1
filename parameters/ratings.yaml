# From a sheet of ratings to agreement, a gold standard, the indices that track it, and whether
# their combined model could replace a rater. With more than three raters, add `-p rule mean`.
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
    after: []    # It needs no step above, so it starts at once.
    parameters: {ratings: sample, rubric: ulpc}
  indices:
    notebook: 08_indices
    after: [gold]
    optional: true    # skipped for ratings that have no texts
    parameters: {gold: "{gold}/gold.csv", ratings: sample, rubric: ulpc}
  machines:
    notebook: 11_machine_raters
    after: [indices]
    optional: true
    parameters: {machines: "{indices}/combined_predictions.csv", ratings: sample, rubric: ulpc}
