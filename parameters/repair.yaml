# Does training on a challenge set repair a model? Scores `edits` before and after, on pairs from
# unseen sentences, on PAWS-Wiki test and on PARAPHRASUS. The data downloads. For your own text:
#   paws-eval run parameters/repair.yaml -p sentences my_sentences.txt
output_dir: outputs/repair
steps:
  test:
    notebook: 10_challenge
    parameters: {sentences: paws_wiki/test, part: test}
  learn:
    notebook: 10_challenge
    after: []
    parameters: {sentences: stsb/train, part: train, max_sentences: 8000}
    grid:
      # A model can learn a rule's habits and not the meaning. So each change is also left out in
      # turn, with its harmless twins.
      leave_out:
        - {name: all, leave_out: []}
        - {name: no negation, leave_out: [negate, contract, add_filler, add_link]}
        - {name: no numbers, leave_out: [change_number, spell_number]}
        - {name: no names, leave_out: [change_name]}
        - {name: no opposites, leave_out: [opposite, synonym, reword]}
        - name: no swaps
          leave_out: [swap_roles, swap_phrases, swap_words, swap_conjuncts, swap_apposition,
                      swap_owner, move_source, move_adverbial, move_particle, change_voice]
  scores:
    notebook: 02_score
    # So that a model's three runs score one model, trained without any sentence of the three.
    parameters: {options: {evaluate_on: [paws_wiki, paraphrasus, "{test}/challenge.csv"]}}
    grid:
      dataset:
        - {name: challenge, dataset: "{test}/challenge.csv", dataset_name: challenge}
        - paws_wiki
        - paraphrasus
      model:
        - name: edits
          model: edits
          train: [paws_wiki/dev, mrpc/train, stsb/train]
        - name: repaired edits
          model: edits
          train: [paws_wiki/dev, mrpc/train, stsb/train, "{learn}/all/challenge.csv"]
  held_out:
    notebook: 02_score
    parameters:
      dataset: "{test}/challenge.csv"
      dataset_name: challenge
      options: {evaluate_on: [paws_wiki, paraphrasus]}
    grid:
      model:
        - name: no negation
          model: edits
          train: [paws_wiki/dev, mrpc/train, stsb/train, "{learn}/no-negation/challenge.csv"]
        - name: no numbers
          model: edits
          train: [paws_wiki/dev, mrpc/train, stsb/train, "{learn}/no-numbers/challenge.csv"]
        - name: no names
          model: edits
          train: [paws_wiki/dev, mrpc/train, stsb/train, "{learn}/no-names/challenge.csv"]
        - name: no opposites
          model: edits
          train: [paws_wiki/dev, mrpc/train, stsb/train, "{learn}/no-opposites/challenge.csv"]
        - name: no swaps
          model: edits
          train: [paws_wiki/dev, mrpc/train, stsb/train, "{learn}/no-swaps/challenge.csv"]
  suite:
    notebook: 09_suite
    parameters: {runs: "{scores}"}
  before_and_after:
    notebook: 03_compare
    parameters: {runs: "{scores}", baseline: edits}
  by_rule:
    notebook: 03_compare
    parameters:
      runs: ["{scores}/challenge-edits", "{scores}/challenge-repaired-edits", "{held_out}"]
      by: rule
