def predict(sentence1, sentence2):
    """1 where the two sentences start with the same three words, else 0."""
    return int(sentence1.split()[:3] == sentence2.split()[:3])
