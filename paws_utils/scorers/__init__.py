"""Scorers turn pairs into scores. These are the `options` of each kind of model, with defaults.

Any model
    drop_overlap (true)  leave out the training pairs that share a sentence with the evaluated split
    evaluate_on          further splits that the training pairs must share no sentence with
    trained_on           what a model from elsewhere has learnt from, for the report
edits
    regularisation (10)  a larger one keeps the weights smaller; the inverse of scikit-learn's C
index:
    corpus               a text file to fit LSA on, in place of the training sentences
    wordnet (false)      whether the Entailer matches synonyms
A function, an array or an estimator
    kind                 probability, logit, similarity or label; needed for numbers outside 0..1
    batched (false)      call a function with two lists of sentences
    label                an estimator's paraphrase class
    A function gets any other option as a keyword argument.
classifier:, nli:, embedding: and llm:
    revision (main)      a branch, tag or commit on the Hugging Face Hub
    max_length           the most tokens in one input; by default the model's limit
    device (auto)        such as cpu, cuda:1 or mps; auto takes a GPU where there is one
    precision (float32)  or bfloat16, or auto for bfloat16 where the processor has it
    batch_tokens         1,024 on a CPU and 16,384 on a GPU, where it is halved if memory runs out
    trust_remote_code    whether code that comes with the model may run (false)
classifier: (nli: has label and kind too)
    label                the name or number of the paraphrase class; for nli:, of entailment
    kind                 logit, or similarity to take the library's own score as it is
    scale                the top of a rating, such as 5, to divide the rating by
    both_orders          average over both orders; on by default for a model fine-tuned that way
embedding:
    prompt_name          one of the model's named prompts, such as STS, in place of its default
    prefix               your own text to put before each sentence, in place of a named prompt
llm: and api:
    prompt               the question, which holds {sentence1} and {sentence2}
    system               a system message
    examples (0)         how many pairs to draw from train; or [{sentence1, sentence2, label}, ...]
    words                further answers, as in {ja: 1, nein: 0}; also for file: and functions
    pattern              a regular expression whose group is the verdict; also for those two
    stop_after (20)      stop if none of the first so many replies has a verdict; 0 never stops
    max_tokens           the most tokens in a reply, with its reasoning: 16 for api:, 256 for llm:
llm:
    chat (true)          use the model's chat template, if it has one
    generate (false)     write a reply and read it, in place of weighing the first token
api:
    base_url             the server; by default $OPENAI_BASE_URL, or else OpenAI
    key_variable         the environment variable that holds the key (OPENAI_API_KEY)
    logprobs (true)      ask for the probabilities of the 20 likeliest tokens at each place
    body                 further fields for each request; null takes a field out
    prices               for a million tokens, as in {input: 0.15, output: 0.6}
    revision             your name for the model's version; a new one asks again
    concurrency (4)      how many requests are sent at once
    timeout (60)         seconds of silence before a request is given up
    retries (5)          further tries after a timeout, a status 429 or a status 5xx

docs/files.md has the options of file:.
"""

from typing import TYPE_CHECKING

from paws_utils._core.lazy import lazy_names
from paws_utils.scorers._load import load_scorer, score_pairs, scores_and_answers
from paws_utils.scorers._scale import Scale
from paws_utils.scorers._scorer import Scorer

if TYPE_CHECKING:
    from paws_utils.scorers._judges.rating import ask_judges, load_judges
    from paws_utils.scorers._predictions import predictions_path, score_columns
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "_judges.rating": ["ask_judges", "load_judges"],
            "_predictions": ["predictions_path", "score_columns"],
        },
    )

__all__ = ["Scale", "Scorer", "ask_judges", "load_judges", "load_scorer", "score_pairs"]
