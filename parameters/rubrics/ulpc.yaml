# The ten dimensions of the User-Language Paraphrase Challenge (McCarthy and McNamara 2008), in the
# kit's own words. Aliases are the headers of its spreadsheet.
name: ulpc
description: A student was asked to put a target sentence into their own words, and wrote a response.
dimensions:
  garbage:
    min: 1
    max: 6
    short: Gar
    aliases: [Garbage_Content]
    description: How much of the response is not language at all, such as random keystrokes?
    high_means: incomprehensible input
    points: {1: all of it is real words, 6: none of it can be read}
  frozen_expressions:
    min: 0
    max: 1
    short: Frz
    description: Does the response open with a stock phrase, such as "this sentence is saying"?
    high_means: opens with a stock phrase
    points: {0: it does not, 1: it does}
  irrelevant:
    min: 1
    max: 6
    short: Irr
    description: How far does the response stray from the task, as a complaint or small talk does?
    high_means: unrelated to the task
    points: {1: it keeps to the target's subject, 6: it has nothing to do with the target}
  elaboration:
    min: 1
    max: 6
    short: Elb
    description: How far does the response comment on the target's subject, and not restate it?
    high_means: comments on the theme instead of restating
    points: {1: it adds no comment, 6: it is all comment}
  writing_quality:
    min: 1
    max: 6
    short: WQ
    description: How well is the response spelt and put together, whatever it says?
    high_means: good spelling and grammar
    points: {1: errors make it hard to read, 6: it has no errors}
  entailment:
    min: 1
    max: 6
    short: Ent
    description: If the target is true, how surely is the response true as well?
    high_means: the target entails the response
    points: {1: it does not follow at all, 6: all of it follows}
  syntactic_similarity:
    min: 1
    max: 6
    short: Syn
    description: How alike are the two texts in their clauses and word order, whatever the words?
    high_means: the same structure
    points: {1: they are built quite differently, 6: they are built the same way}
  lexical_similarity:
    min: 1
    max: 6
    short: Lex
    description: How far does the response use the target's own words, in whatever order?
    high_means: the same words
    points: {1: they share no words that matter, 6: they use the same words}
  semantic_similarity:
    min: 1
    max: 6
    short: Sem
    aliases: [Semantic_Completeness]
    description: How much of the target's meaning does the response keep, whatever the wording?
    high_means: the same meaning
    points: {1: none of it, 6: all of it}
  paraphrase_quality:
    min: 1
    max: 6
    short: PQ
    description: All in all, how good is the response as a paraphrase of the target?
    high_means: a good paraphrase overall
    points: {1: it is not a paraphrase, 6: it keeps the whole meaning in new words}
