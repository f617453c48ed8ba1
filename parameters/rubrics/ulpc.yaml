# The ten dimensions of the User-Language Paraphrase Challenge (McCarthy and McNamara 2008).
# Aliases are the headers of its spreadsheet. Case, spaces and underscores never matter.
name: ulpc
dimensions:
  garbage:
    {min: 1, max: 6, short: Gar, aliases: [Garbage_Content], high_means: incomprehensible input}
  frozen_expressions:
    {min: 0, max: 1, short: Frz, high_means: opens with a stock phrase}
  irrelevant:
    {min: 1, max: 6, short: Irr, high_means: unrelated to the task}
  elaboration:
    {min: 1, max: 6, short: Elb, high_means: comments on the theme instead of restating}
  writing_quality:
    {min: 1, max: 6, short: WQ, high_means: good spelling and grammar}
  entailment:
    {min: 1, max: 6, short: Ent, high_means: the target entails the response}
  syntactic_similarity:
    {min: 1, max: 6, short: Syn, high_means: the same structure}
  lexical_similarity:
    {min: 1, max: 6, short: Lex, high_means: the same words}
  semantic_similarity:
    {min: 1, max: 6, short: Sem, aliases: [Semantic_Completeness], high_means: the same meaning}
  paraphrase_quality:
    {min: 1, max: 6, short: PQ, high_means: a good paraphrase overall}
