# The STS benchmark's similarity, a mean of several people's ratings. 4 is "mostly equivalent".
name: stsb
dimensions:
  similarity: {min: 0, max: 5, cut: 4, high_means: the same meaning}
