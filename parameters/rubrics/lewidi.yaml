# Pairs of questions, rated for the LeWiDi 2025 task. The alias is its file's field of ratings.
name: lewidi
dimensions:
  similarity: {min: -5, max: 5, aliases: [annotations], high_means: the two questions ask the same}
