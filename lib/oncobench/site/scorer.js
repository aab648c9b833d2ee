// Sphinx's weights for search results, with a section such as "Table 9" before whole pages.
var Scorer = {
  score: ([, , section, , score]) => score + (section ? 20 : 0),
  objNameMatch: 11, objPartialMatch: 6, objPrio: {}, objPrioDefault: 0,
  title: 15, partialTitle: 7, term: 5, partialTerm: 2,
};
