"""Scorers turn pairs into one number a pair. These are their `options`, with defaults.

Any model
    drop_overlap (true)  leave out the training pairs that share a sentence with the split
    evaluate_on          more splits to keep the training pairs apart from
    trained_on           what a model from elsewhere has seen, for the report
edits
    regularisation (10)  the inverse of scikit-learn's C
index:
    corpus, wordnet      a file to fit LSA on; whether the Entailer matches synonyms
A function, an array or an estimator
    kind                 probability, logit, similarity or label; needed outside 0..1
    batched (false)      give a function two lists. Its other options become keyword arguments.
    label                an estimator's paraphrase class
classifier:, nli:, embedding: and llm:
    revision (main)      a branch, tag or commit on the Hub
    max_length           tokens in one input; by default the model's limit
    device (auto)        cpu, cuda:1 or mps; auto takes a GPU where there is one
    precision (float32)  or bfloat16, or auto for bfloat16 where it is native
    batch_tokens         1,024 on a CPU and 16,384 on a GPU; halved if a GPU's memory runs out
    trust_remote_code    whether code that comes with the model may run (false)
classifier:, and the first two for nli:
    label                the name or number of the paraphrase class, or of entailment
    kind                 logit, or similarity to take the library's score as it is
    scale                the top of a rating, such as 5, to divide it by
    both_orders          average over both orders; on only for a model fine-tuned so
embedding:
    prompt_name          one of the model's named prompts, such as STS, in place of its default
    prefix               or your own text, to go before each sentence
llm: and api:
    prompt, system       text that holds {sentence1} and {sentence2}; a system message
    examples (0)         pairs to draw from train, or a list of {sentence1, sentence2, label}
    words                more answers, as in {ja: 1, nein: 0}; also for file: and functions
    pattern              a regular expression whose group is the verdict; likewise
    stop_after (20)      stop if none of so many replies has a verdict; 0 goes on
    max_tokens           the length of a reply with its reasoning: 16 for api:, 256 for llm:
llm:
    chat (true)          use the model's chat template, if it has one
    generate (false)     write a reply and read it, in place of weighing the first token
api:
    base_url             the server; by default $OPENAI_BASE_URL, else OpenAI
    key_variable         the environment variable with the key (OPENAI_API_KEY)
    logprobs (true)      ask for the 20 likeliest tokens at each place
    body                 more fields for each request; null takes one out
    prices               for a million tokens, as in {input: 0.15, output: 0.6}
    revision             your label for the model's version. Another one asks again.
    concurrency (4)      requests at once
    timeout (60)         seconds of silence before a request is given up
    retries (5)          further tries after that, a 429 or a 5xx

docs/files.md has the options of file:.
"""

from typing import TYPE_CHECKING

from paws_utils._core.lazy import lazy_names
from paws_utils.scorers._load import load_scorer
from paws_utils.scorers._scale import Scale, check_probabilities
from paws_utils.scorers._score import score_pairs, scores_and_answers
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
