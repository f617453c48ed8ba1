# Machine-made paraphrases, rated for Hu, Rudinger, Post and Van Durme 2019.
name: parabank
dimensions:
  similarity: {min: 0, max: 100, aliases: [human_score], high_means: the same meaning}
