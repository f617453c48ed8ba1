# Short answers in computer science, graded for Mohler, Bunescu and Mihalcea 2011.
name: mohler
description: The target is a teacher's answer to a question, and the response is a student's.
dimensions:
  correctness:
    min: 0
    max: 5
    description: How correct is the response, going by the target?
    high_means: a correct answer
