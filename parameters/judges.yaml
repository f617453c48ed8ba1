# One language model, asked in three ways. The comparison gives the spread over the prompts, and the
# pairs on which they differ. It needs the `api` extra and an OpenAI-compatible server:
#   export OPENAI_BASE_URL=http://localhost:8080/v1     # for OpenAI, set OPENAI_API_KEY instead
#   paws-eval run parameters/judges.yaml -p model api:my-model
# It asks about a trial of 100 pairs, and each report projects the tokens of the whole split. Add
# `-p limit 0` for that; the trial's replies are cached, and are not paid for again.
output_dir: outputs/judges
steps:
  scores:
    notebook: 02_score
    parameters: {dataset: paws_wiki, model: "api:my-model", limit: 100}
    grid:
      # For costs, add prices for a million tokens to each: prices: {input: 0.15, output: 0.6}
      prompt:
        - name: plain
          options: {}
        - name: reasoning
          options:
            max_tokens: 2048
            timeout: 300
            prompt: |-
              Sentence 1: {sentence1}
              Sentence 2: {sentence2}
              Do these two sentences have the same meaning? Compare who does what to whom in a few sentences. Then end with "Final answer:" and yes or no.
        - name: json
          options:
            max_tokens: 2048
            timeout: 300
            prompt: |-
              Sentence 1: {sentence1}
              Sentence 2: {sentence2}
              Do these two sentences have the same meaning? Reply with a JSON object whose only field is "answer", with the value "yes" or "no".
            body:  # Leave this out for a server that has no structured outputs.
              response_format:
                type: json_schema
                json_schema:
                  name: verdict
                  strict: true
                  schema:
                    type: object
                    properties: {answer: {type: string, enum: ["yes", "no"]}}
                    required: [answer]
                    additionalProperties: false
      # The runs keep the model's name, so they share a row as seeds do. Without this line each
      # prompt gets its own row, with paired tests.
      name: [""]
  compare:
    notebook: 03_compare
    parameters: {runs: "{scores}"}
