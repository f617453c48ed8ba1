# Which computational indices survive word scrambling?
#
#   paws-eval run parameters/indices_on_paws.yaml
#
# Each index becomes a scorer through a one-feature logistic fit. One that is blind to word order
# stays near `majority`: its average precision is about the share of paraphrases.
# PAWS-QQP is skipped where you have no copy, and the Entailer where its parser is absent.
output_dir: outputs/indices_on_paws
steps:
  scores:
    notebook: 02_score
    grid:
      dataset:
        - {dataset: paws_wiki, train: paws_wiki/dev}
        - {dataset: paws_qqp, optional: true}
      model:
        - majority
        # Blind to word order
        - index:stem
        - index:lsa
        - index:len_t
        - index:len_r
        - index:len_t_r
        - index:len_dif
        - index:ttr_c
        - index:cover_t
        - index:cover_r
        # Sensitive to it
        - index:med_m
        - index:med_v
        - {model: "index:ent_f", optional: true}
        - {model: "index:ent_r", optional: true}
        - {model: "index:ent_a", optional: true}
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}"}
