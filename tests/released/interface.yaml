# The interface of release 0.1.0. A parameter is [name, kind, the repr of its default].
names:
  paws_utils: [InputError, MissingDataError, __version__]
  paws_utils.diagnosis: [confident_errors, error_browser, findings, overlap_reliance, plot_diagnosis,
    plot_slices, run_probes, slice_columns, slice_table]
  paws_utils.finetune: [FineTuned, fine_tune, hold_out, plot_loss, save_model, training_pairs]
  paws_utils.indices: [GoldTable, Indices, add_columns, add_scorers, classification_view, classify_by_indices,
    classify_held_out, compare_with_raters, compute_indices, correlate_indices, correlation_view,
    describe_classes, describe_model, load_gold, measure_predictions, model_view, plot_index_correlations,
    plot_predictions, predict_gold, published_tables, ties_with_best, top_five]
  paws_utils.metrics: [Comparison, Run, accuracy, average_precision, calibration, class_table, compare,
    confusion_table, hard_pairs, language_table, leaderboard_view, load_run, load_runs, measure, metric_table,
    pairwise_view, plot_confusion, plot_leaderboard, plot_pr_curves, plot_reliability, plot_scores,
    pr_auc, pr_curve, published_results, run_record, to_latex, to_markdown, transfer_table, tuned_accuracy]
  paws_utils.pairs: [Split, describe_split, export_pairs, find_oddities, load_pairs, plot_by_label,
    rebuild_paws_qqp, word_measures]
  paws_utils.ratings: [Adjudication, Agreement, Dimension, Ratings, Rubric, adjudicate, coefficient_table,
    correlation_table, cross_ratings, dimension_correlations, explain_agreement, gold_table, kappa_differences,
    kappa_table, load_ratings, load_rubric, measure_agreement, plot_cross_ratings, plot_dimension_correlations,
    plot_kappas, plot_rater_kappas, repeated_texts, rule_counts, save_queue, undecided_effect]
  paws_utils.report: [Report]
  paws_utils.scorers: [Scorer, load_scorer, score_pairs]
functions:
  paws_utils.diagnosis.confident_errors:
  - [scores, positional_or_keyword]
  - [pairs, positional_or_keyword]
  paws_utils.diagnosis.error_browser:
  - [errors, positional_or_keyword]
  - [rows, keyword_only, '200']
  paws_utils.diagnosis.findings:
  - [slices, positional_or_keyword]
  - [reliance, positional_or_keyword]
  - [probes, positional_or_keyword]
  paws_utils.diagnosis.overlap_reliance:
  - [scores, positional_or_keyword]
  - [measures, positional_or_keyword]
  paws_utils.diagnosis.plot_diagnosis:
  - [scores, positional_or_keyword]
  - [measures, positional_or_keyword]
  - [probes, positional_or_keyword]
  paws_utils.diagnosis.plot_slices:
  - [slices, positional_or_keyword]
  paws_utils.diagnosis.run_probes:
  - [run, positional_or_keyword]
  - [data, positional_or_keyword]
  - [size, keyword_only, '500']
  - [model, keyword_only, "''"]
  - [data_dir, keyword_only, "''"]
  - [seed, keyword_only, '0']
  - [resamples, keyword_only, '2000']
  paws_utils.diagnosis.slice_columns:
  - [run, positional_or_keyword]
  - [data, positional_or_keyword]
  - [measures, positional_or_keyword]
  - [data_dir, positional_or_keyword, "''"]
  paws_utils.diagnosis.slice_table:
  - [scores, positional_or_keyword]
  - [slices, positional_or_keyword]
  - [seed, keyword_only, '0']
  - [resamples, keyword_only, '2000']
  paws_utils.finetune.fine_tune:
  - [base_model, positional_or_keyword]
  - [training, positional_or_keyword]
  - [validation, positional_or_keyword]
  - [epochs, keyword_only, '1']
  - [learning_rate, keyword_only, 6e-05]
  - [batch_size, keyword_only, '16']
  - [frozen_layers, keyword_only, '0']
  - [dropout, keyword_only, 'False']
  - [context, keyword_only, '0']
  - [both_orders, keyword_only, 'True']
  - [max_length, keyword_only, '0']
  - [precision, keyword_only, "'float32'"]
  - [device, keyword_only, "'auto'"]
  - [revision, keyword_only, "''"]
  - [trust_remote_code, keyword_only, 'False']
  - [seed, keyword_only, '0']
  paws_utils.finetune.hold_out:
  - [training, positional_or_keyword]
  - [share, keyword_only, '0.1']
  - [seed, keyword_only, '0']
  paws_utils.finetune.plot_loss:
  - [history, positional_or_keyword]
  paws_utils.finetune.save_model:
  - [tuned, positional_or_keyword]
  - [folder, positional_or_keyword]
  paws_utils.finetune.training_pairs:
  - [train, positional_or_keyword]
  - [evaluate_on, keyword_only, "''"]
  - [data_dir, keyword_only, "''"]
  paws_utils.indices.add_columns:
  - [indices, positional_or_keyword]
  - [gold, positional_or_keyword]
  - [columns, positional_or_keyword, "''"]
  - [file, keyword_only, "''"]
  paws_utils.indices.add_scorers:
  - [indices, positional_or_keyword]
  - [gold, positional_or_keyword]
  - [scorers, positional_or_keyword, "''"]
  - [data_dir, keyword_only, "''"]
  - [seed, keyword_only, '0']
  paws_utils.indices.classification_view:
  - [classes, positional_or_keyword]
  - [best, keyword_only, '5']
  paws_utils.indices.classify_by_indices:
  - [gold, positional_or_keyword]
  - [indices, positional_or_keyword]
  paws_utils.indices.classify_held_out:
  - [gold, positional_or_keyword]
  - [indices, positional_or_keyword]
  - [folds, keyword_only, '5']
  - [seed, keyword_only, '0']
  paws_utils.indices.compare_with_raters:
  - [gold, positional_or_keyword]
  - [predictions, positional_or_keyword]
  - [seed, keyword_only, '0']
  paws_utils.indices.compute_indices:
  - [items, positional_or_keyword]
  - [corpus, keyword_only, "''"]
  - [wordnet, keyword_only, 'False']
  - [entailer, keyword_only, 'True']
  paws_utils.indices.correlate_indices:
  - [gold, positional_or_keyword]
  - [indices, positional_or_keyword]
  - [seed, keyword_only, '0']
  paws_utils.indices.correlation_view:
  - [correlations, positional_or_keyword]
  paws_utils.indices.describe_classes:
  - [classes, positional_or_keyword]
  - [best, keyword_only, '5']
  paws_utils.indices.describe_model:
  - [gold, positional_or_keyword]
  - [indices, positional_or_keyword]
  - [folds, keyword_only, '5']
  - [relative, keyword_only, 'True']
  paws_utils.indices.load_gold:
  - [gold, positional_or_keyword, "'sample'"]
  - [rubric, positional_or_keyword, "'ulpc'"]
  - [columns, keyword_only, "''"]
  - [ratings, keyword_only, None]
  paws_utils.indices.measure_predictions:
  - [gold, positional_or_keyword]
  - [predictions, positional_or_keyword]
  - [seed, keyword_only, '0']
  paws_utils.indices.model_view:
  - [figures, positional_or_keyword]
  paws_utils.indices.plot_index_correlations:
  - [gold, positional_or_keyword]
  - [indices, positional_or_keyword]
  - [correlations, positional_or_keyword]
  paws_utils.indices.plot_predictions:
  - [gold, positional_or_keyword]
  - [predictions, positional_or_keyword]
  paws_utils.indices.predict_gold:
  - [gold, positional_or_keyword]
  - [indices, positional_or_keyword]
  - [folds, keyword_only, '5']
  - [relative, keyword_only, 'True']
  - [seed, keyword_only, '0']
  paws_utils.indices.published_tables:
  - [gold, positional_or_keyword]
  paws_utils.indices.ties_with_best:
  - [correlations, positional_or_keyword]
  paws_utils.indices.top_five:
  - [correlations, positional_or_keyword]
  - [decimals, keyword_only, '3']
  paws_utils.metrics.accuracy:
  - [labels, positional_or_keyword]
  - [scores, positional_or_keyword]
  - [threshold, keyword_only, '0.5']
  paws_utils.metrics.average_precision:
  - [labels, positional_or_keyword]
  - [scores, positional_or_keyword]
  paws_utils.metrics.calibration:
  - [scores, positional_or_keyword]
  paws_utils.metrics.class_table:
  - [scores, positional_or_keyword]
  paws_utils.metrics.compare:
  - [runs, positional_or_keyword]
  - [seed, keyword_only, '0']
  - [resamples, keyword_only, '2000']
  paws_utils.metrics.confusion_table:
  - [scores, positional_or_keyword]
  paws_utils.metrics.hard_pairs:
  - [comparison, positional_or_keyword]
  - [data_dir, positional_or_keyword, "''"]
  - [ignore, keyword_only, ()]
  paws_utils.metrics.language_table:
  - [comparisons, positional_or_keyword]
  paws_utils.metrics.leaderboard_view:
  - [comparison, positional_or_keyword]
  paws_utils.metrics.load_run:
  - [run, positional_or_keyword]
  paws_utils.metrics.load_runs:
  - [runs, positional_or_keyword]
  paws_utils.metrics.measure:
  - [scores, positional_or_keyword]
  - [seed, keyword_only, '0']
  - [resamples, keyword_only, '2000']
  paws_utils.metrics.metric_table:
  - [metrics, positional_or_keyword]
  paws_utils.metrics.pairwise_view:
  - [comparison, positional_or_keyword]
  - [most, keyword_only, '15']
  paws_utils.metrics.plot_confusion:
  - [confusion, positional_or_keyword]
  paws_utils.metrics.plot_leaderboard:
  - [leaderboard, positional_or_keyword]
  - [title, keyword_only, "''"]
  paws_utils.metrics.plot_pr_curves:
  - [curves, positional_or_keyword]
  - [title, keyword_only, "''"]
  paws_utils.metrics.plot_reliability:
  - [bins, positional_or_keyword]
  paws_utils.metrics.plot_scores:
  - [scores, positional_or_keyword]
  paws_utils.metrics.pr_auc:
  - [labels, positional_or_keyword]
  - [scores, positional_or_keyword]
  paws_utils.metrics.pr_curve:
  - [scores, positional_or_keyword]
  paws_utils.metrics.published_results:
  - [comparison, positional_or_keyword]
  paws_utils.metrics.run_record:
  - [data, positional_or_keyword]
  - [scorer, positional_or_keyword]
  - [metrics, positional_or_keyword]
  - [name, keyword_only, "''"]
  - [parameters, keyword_only, None]
  paws_utils.metrics.to_latex:
  - [comparisons, positional_or_keyword]
  paws_utils.metrics.to_markdown:
  - [comparisons, positional_or_keyword]
  paws_utils.metrics.transfer_table:
  - [comparisons, positional_or_keyword]
  paws_utils.metrics.tuned_accuracy:
  - [data, positional_or_keyword]
  - [scores, positional_or_keyword]
  - [scorer, positional_or_keyword]
  - [split, positional_or_keyword]
  - [model, keyword_only, "''"]
  - [options, keyword_only, None]
  - [columns, keyword_only, None]
  - [data_dir, keyword_only, "''"]
  - [seed, keyword_only, '0']
  - [resamples, keyword_only, '2000']
  paws_utils.pairs.describe_split:
  - [split, positional_or_keyword]
  paws_utils.pairs.export_pairs:
  - [split, positional_or_keyword]
  paws_utils.pairs.find_oddities:
  - [split, positional_or_keyword]
  - [data_dir, positional_or_keyword, "''"]
  paws_utils.pairs.load_pairs:
  - [dataset, positional_or_keyword]
  - [split, positional_or_keyword, "''"]
  - [data_dir, positional_or_keyword, "''"]
  - [columns, keyword_only, None]
  - [drop_placeholders, keyword_only, 'False']
  paws_utils.pairs.plot_by_label:
  - [measures, positional_or_keyword]
  - [labels, positional_or_keyword]
  - [measure, positional_or_keyword]
  paws_utils.pairs.rebuild_paws_qqp:
  - [index, positional_or_keyword]
  - [questions, positional_or_keyword]
  - [data_dir, positional_or_keyword, "''"]
  paws_utils.pairs.word_measures:
  - [pairs, positional_or_keyword]
  paws_utils.ratings.adjudicate:
  - [ratings, positional_or_keyword]
  - [decisions, keyword_only, "''"]
  - [output_dir, keyword_only, "''"]
  paws_utils.ratings.coefficient_table:
  - [agreement, positional_or_keyword]
  - [coefficients, positional_or_keyword]
  paws_utils.ratings.correlation_table:
  - [correlations, positional_or_keyword]
  - [rubric, positional_or_keyword]
  - [basis, keyword_only, "''"]
  paws_utils.ratings.cross_ratings:
  - [ratings, positional_or_keyword]
  paws_utils.ratings.dimension_correlations:
  - [gold, positional_or_keyword]
  - [rubric, positional_or_keyword]
  paws_utils.ratings.explain_agreement:
  - [agreement, positional_or_keyword]
  paws_utils.ratings.gold_table:
  - [adjudication, positional_or_keyword]
  - [fill_with_mean, keyword_only, 'False']
  paws_utils.ratings.kappa_differences:
  - [agreement, positional_or_keyword]
  - [compare, positional_or_keyword, "''"]
  paws_utils.ratings.kappa_table:
  - [agreement, positional_or_keyword]
  paws_utils.ratings.load_ratings:
  - [ratings, positional_or_keyword, "'sample'"]
  - [rubric, positional_or_keyword, "'ulpc'"]
  - [columns, keyword_only, "''"]
  - [sheets, keyword_only, "''"]
  - [texts, keyword_only, "''"]
  - [missing, keyword_only, "''"]
  paws_utils.ratings.load_rubric:
  - [rubric, positional_or_keyword, "'ulpc'"]
  paws_utils.ratings.measure_agreement:
  - [ratings, positional_or_keyword]
  - [weights, keyword_only, "''"]
  - [resamples, keyword_only, '2000']
  - [seed, keyword_only, '0']
  paws_utils.ratings.plot_cross_ratings:
  - [crossed, positional_or_keyword]
  - [ratings, positional_or_keyword]
  paws_utils.ratings.plot_dimension_correlations:
  - [correlations, positional_or_keyword]
  - [ratings, positional_or_keyword]
  paws_utils.ratings.plot_kappas:
  - [agreement, positional_or_keyword]
  paws_utils.ratings.plot_rater_kappas:
  - [agreement, positional_or_keyword]
  - [coefficient, keyword_only, "'kappa_quadratic'"]
  paws_utils.ratings.repeated_texts:
  - [gold, positional_or_keyword]
  - [rubric, positional_or_keyword]
  paws_utils.ratings.rule_counts:
  - [adjudication, positional_or_keyword]
  paws_utils.ratings.save_queue:
  - [adjudication, positional_or_keyword]
  paws_utils.ratings.undecided_effect:
  - [gold, positional_or_keyword]
  - [rubric, positional_or_keyword]
  paws_utils.scorers.load_scorer:
  - [model, positional_or_keyword]
  - [split, positional_or_keyword, None]
  - [train, keyword_only, "''"]
  - [options, keyword_only, None]
  - [data_dir, keyword_only, "''"]
  - [seed, keyword_only, '0']
  paws_utils.scorers.score_pairs:
  - [scorer, positional_or_keyword]
  - [pairs, positional_or_keyword]
classes:
  paws_utils.InputError:
    bases: [ValueError, Exception, BaseException]
    attributes: []
    methods: {}
  paws_utils.MissingDataError:
    bases: [InputError, ValueError, Exception, BaseException]
    attributes: []
    methods: {}
  paws_utils.finetune.FineTuned:
    bases: []
    attributes: [history, model, notes, record, sentence_digests, tokenizer, validation, warnings]
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [history, positional_or_keyword]
      - [validation, positional_or_keyword]
      - [record, positional_or_keyword]
      - [notes, positional_or_keyword]
      - [warnings, positional_or_keyword]
      - [model, positional_or_keyword]
      - [tokenizer, positional_or_keyword]
      - [sentence_digests, positional_or_keyword]
  paws_utils.indices.GoldTable:
    bases: []
    attributes: [caption, groups, items, notes, other, provenance, provisional, ratings, rubric, suffix,
      values, warnings, ways]
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [items, positional_or_keyword]
      - [values, positional_or_keyword]
      - [provisional, positional_or_keyword]
      - [other, positional_or_keyword]
      - [rubric, positional_or_keyword]
      - [ratings, positional_or_keyword, None]
      - [notes, positional_or_keyword, <factory>]
      - [warnings, positional_or_keyword, <factory>]
      - [provenance, positional_or_keyword, "''"]
      - [suffix, positional_or_keyword, "''"]
      - [caption, positional_or_keyword, "''"]
      dimensions:
      - [self, positional_or_keyword]
  paws_utils.indices.Indices:
    bases: []
    attributes: [definitions, notes, summary, values, warnings]
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [values, positional_or_keyword]
      - [definitions, positional_or_keyword]
      - [notes, positional_or_keyword, <factory>]
      - [warnings, positional_or_keyword, <factory>]
  paws_utils.metrics.Comparison:
    bases: []
    attributes: [key, leaderboard, pairwise, runs, title, warnings]
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [title, positional_or_keyword]
      - [key, positional_or_keyword]
      - [runs, positional_or_keyword]
      - [leaderboard, positional_or_keyword]
      - [pairwise, positional_or_keyword]
      - [warnings, positional_or_keyword]
  paws_utils.metrics.Run:
    bases: []
    attributes: [folder, metrics, scores]
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [scores, positional_or_keyword]
      - [metrics, positional_or_keyword]
      - [folder, positional_or_keyword]
      load_pairs:
      - [self, positional_or_keyword]
      - [data_dir, positional_or_keyword, "''"]
  paws_utils.pairs.Split:
    bases: []
    attributes: [dataset, fingerprint, id_prefix, ids_read, name, notes, pairs, split, warnings]
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [pairs, positional_or_keyword]
      - [dataset, positional_or_keyword]
      - [split, positional_or_keyword]
      - [name, positional_or_keyword]
      - [notes, positional_or_keyword, <factory>]
      - [warnings, positional_or_keyword, <factory>]
      - [ids_read, positional_or_keyword, None]
  paws_utils.ratings.Adjudication:
    bases: []
    attributes: [disputed, notes, ratings, record, warnings]
    methods: {}
  paws_utils.ratings.Agreement:
    bases: []
    attributes: [leniency, notes, pairs, ratings, table, warnings]
    methods: {}
  paws_utils.ratings.Dimension:
    bases: []
    attributes: [aliases, cut, high_means, max, min, name, points, review_gap, scale, short, step]
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [name, positional_or_keyword]
      - [min, positional_or_keyword]
      - [max, positional_or_keyword]
      - [step, positional_or_keyword]
      - [cut, positional_or_keyword]
      - [review_gap, positional_or_keyword]
      - [short, positional_or_keyword]
      - [aliases, positional_or_keyword, ()]
      - [high_means, positional_or_keyword, "''"]
      allows:
      - [self, positional_or_keyword]
      - [values, positional_or_keyword]
      positions:
      - [self, positional_or_keyword]
      - [values, positional_or_keyword]
  paws_utils.ratings.Ratings:
    bases: []
    attributes: [coded, items, name, notes, provenance, raters, rubric, table, warnings]
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [table, positional_or_keyword]
      - [items, positional_or_keyword]
      - [rubric, positional_or_keyword]
      - [name, positional_or_keyword]
      - [notes, positional_or_keyword, <factory>]
      - [warnings, positional_or_keyword, <factory>]
      wide:
      - [self, positional_or_keyword]
      - [dimension, positional_or_keyword]
  paws_utils.ratings.Rubric:
    bases: []
    attributes: [dimensions, name]
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [name, positional_or_keyword]
      - [dimensions, positional_or_keyword]
      find:
      - [self, positional_or_keyword]
      - [header, positional_or_keyword]
      __getitem__:
      - [self, positional_or_keyword]
      - [name, positional_or_keyword]
  paws_utils.report.Report:
    bases: []
    attributes: []
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [output_dir, positional_or_keyword]
      figure:
      - [self, positional_or_keyword]
      - [figure, positional_or_keyword]
      - [name, positional_or_keyword]
      finish:
      - [self, positional_or_keyword]
      heading:
      - [self, positional_or_keyword]
      - [text, positional_or_keyword]
      - [headline, keyword_only, 'False']
      save:
      - [self, positional_or_keyword]
      - [content, positional_or_keyword]
      - [filename, positional_or_keyword]
      say:
      - [self, positional_or_keyword]
      - [sentences, positional_or_keyword]
      - [headline, keyword_only, 'False']
      table:
      - [self, positional_or_keyword]
      - [table, positional_or_keyword]
      - [name, positional_or_keyword]
      - [show, keyword_only, None]
      - [rows, keyword_only, '50']
      - [headline, keyword_only, 'False']
      warn:
      - [self, positional_or_keyword]
      - [sentences, positional_or_keyword]
      - [headline, keyword_only, 'False']
  paws_utils.scorers.Scorer:
    bases: []
    attributes: [kind, model, notes, predict, revision, scores_new_pairs, settings, tables, trained_on,
      warnings]
    methods:
      __init__:
      - [self, positional_or_keyword]
      - [predict, positional_or_keyword]
      - [kind, positional_or_keyword]
      - [model, positional_or_keyword, "''"]
      - [revision, positional_or_keyword, "''"]
      - [trained_on, positional_or_keyword, "'unknown'"]
      - [settings, positional_or_keyword, <factory>]
      - [notes, positional_or_keyword, <factory>]
      - [warnings, positional_or_keyword, <factory>]
      - [tables, positional_or_keyword, <factory>]
      - [scores_new_pairs, positional_or_keyword, 'True']
commands:
  paws-eval:
    flags: {-h: 0, --version: 0}
    required: 2
  paws-eval run:
    flags: {-h: 0, -p: 2, --jobs: 1, --scheduler: 1, --force: 0}
    required: 1
  paws-eval init:
    flags: {-h: 0}
    required: 1
notebooks:
  01_load_data:
    dataset: "'sample'"
    split: "''"
    data_dir: "''"
    columns: '{}'
    drop_placeholders: 'False'
    qqp_index: "''"
    qqp_questions: "''"
    output_dir: "'outputs/01_load_data'"
  02_score:
    dataset: "'sample'"
    split: "''"
    data_dir: "''"
    model: "'bow'"
    train: "''"
    options: '{}'
    name: "''"
    columns: '{}'
    drop_placeholders: 'False'
    threshold_split: "''"
    threshold_model: "''"
    seed: '0'
    resamples: '2000'
    output_dir: "'outputs/02_score'"
  03_compare:
    runs: "''"
    data_dir: "''"
    seed: '0'
    resamples: '2000'
    output_dir: "'outputs/03_compare'"
  04_diagnose:
    run: "''"
    data_dir: "''"
    probe_pairs: '500'
    shown_errors: '200'
    seed: '0'
    resamples: '2000'
    output_dir: "'outputs/04_diagnose'"
  05_finetune:
    base_model: "'cross-encoder/nli-deberta-v3-xsmall'"
    train: "'sample/train'"
    evaluate_on: "''"
    data_dir: "''"
    validation_share: '0.1'
    epochs: '1'
    learning_rate: 6e-05
    batch_size: '16'
    frozen_layers: '0'
    dropout: 'False'
    context: '0'
    both_orders: 'True'
    max_length: '0'
    precision: "'float32'"
    device: "'auto'"
    revision: "''"
    trust_remote_code: 'False'
    seed: '0'
    output_dir: "'outputs/05_finetune'"
  06_agreement:
    ratings: "'sample'"
    rubric: "'ulpc'"
    columns: "''"
    sheets: "''"
    texts: "''"
    missing: "''"
    weights: "''"
    compare: "''"
    resamples: '2000'
    seed: '0'
    output_dir: "'outputs/06_agreement'"
  07_gold:
    ratings: "'sample'"
    rubric: "'ulpc'"
    decisions: "''"
    columns: "''"
    sheets: "''"
    texts: "''"
    missing: "''"
    fill_with_mean: 'False'
    output_dir: "'outputs/07_gold'"
  08_indices:
    gold: "'sample'"
    rubric: "'ulpc'"
    gold_columns: "''"
    ratings: "''"
    columns: "''"
    sheets: "''"
    texts: "''"
    missing: "''"
    corpus: "''"
    entailer: 'True'
    wordnet: 'False'
    own_indices: "''"
    own_indices_file: "''"
    scorers: "''"
    data_dir: "''"
    relative: 'True'
    folds: '5'
    seed: '0'
    output_dir: "'outputs/08_indices'"
