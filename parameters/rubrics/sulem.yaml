# Simplified sentences, rated for Sulem, Abend and Rappoport 2018. Aliases are its sheet's headers.
# On the last two scales 0 means unchanged, so high starts halfway from there to "simpler".
name: sulem
dimensions:
  grammar: {min: 1, max: 5, aliases: [Qa], high_means: fluent and grammatical}
  meaning: {min: 1, max: 5, aliases: [Qb], high_means: the meaning is preserved}
  simplicity: {min: -2, max: 2, cut: 0.5, aliases: [Qc], high_means: simpler than the original}
  structure: {min: -2, max: 2, cut: 0.5, aliases: [Qd], high_means: simpler in structure alone}
