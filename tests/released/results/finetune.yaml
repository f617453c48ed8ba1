files: [loss.pdf, loss.png, model/config.json, model/model.safetensors, model/tokenizer.json, model/tokenizer_config.json, model/training_sentences.txt, run.json, training.json]
records:
  training.json: {base_model: random_bert, base_revision: e7e1ec556ec1, trained_on: sample/train, pairs: 176, fingerprint: 1c7497cd7e72, epochs: 1, learning_rate: 0.01, batch_size: 16, frozen_layers: 0, dropout: false, context: 0, both_orders: true, seed: 0, precision: float32, max_length: 96}
tables:
  loss.csv:
    columns: [step, training_loss, validation_loss, running_mean]
    length: 11
    compared: [step, training_loss, validation_loss, running_mean]
    rows:
    - [1, 0.966689, null, 0.89132]
    - [2, 0.815951, null, 0.849432]
    - [3, 0.765656, 0.680539, 0.780317]
    - [4, 0.759345, null, 0.745673]
    - [5, 0.712019, null, 0.731208]
    - [6, 0.722259, 0.711096, 0.726642]
    - [7, 0.745647, null, 0.739799]
    - [8, 0.75149, null, 0.733229]
    - [9, 0.702549, 0.696447, 0.701463]
    - [10, 0.650349, null, 0.66796]
    - [11, 0.650983, 0.694876, 0.650666]
  validation.csv:
    columns: [metric, value, low, high]
    length: 5
    compared: [value]
    rows:
    - [0.5]
    - [0.766114]
    - [0.766395]
    - [0.5]
    - [0.5]
  validation_scores.csv:
    columns: [id, group, label, score]
    length: 20
    compared: [id, group, label, score]
    rows:
    - [6, 6, 1, 0.475601]
    - [17, 17, 0, 0.336652]
    - [21, 21, 1, 0.404838]
    - [36, 6, 0, 0.468019]
    - [42, 42, 1, 0.451854]
    - [44, 44, 1, 0.456744]
    - [92, 17, 1, 0.360376]
    - [94, 94, 0, 0.471515]
    - [115, 115, 1, 0.45542]
    - [121, 121, 1, 0.491608]
    - [150, 42, 0, 0.391562]
    - [161, 161, 1, 0.474438]
    - [164, 164, 0, 0.458038]
    - [169, 161, 0, 0.433637]
    - [175, 164, 1, 0.462272]
    - [186, 115, 0, 0.44249]
    - [188, 94, 1, 0.471515]
    - [190, 44, 0, 0.444716]
    - [191, 121, 0, 0.424241]
    - [194, 21, 0, 0.426848]
