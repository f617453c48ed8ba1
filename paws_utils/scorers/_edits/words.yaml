# The classes of word that `edits` tells apart. The first four are its function words.
joining: >
  & , / ; and nor or v versus vs 、 ，
prepositions: >
  about above across after against among as at before behind below between by during
  for from in into near of on onto over since than through to towards under until via with within
  without
verbal: >
  am are be been being can could did do does had has have is may might must should was
  were will would
other: >
  ( ) : ? also although because both but he her his how i if it its me my n no not s she so
  t that their them then there these they this those we what when where whether which while who whom
  whose why you your
articles: >
  a an the
months: >
  january february march april june july august september october november december
