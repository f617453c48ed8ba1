# Short answers in computer science, graded for Mohler, Bunescu and Mihalcea 2011.
name: mohler
dimensions:
  correctness: {min: 0, max: 5, high_means: a correct answer}
