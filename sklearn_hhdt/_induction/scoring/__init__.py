"""From tables of class weights by branch to merits, by a named criterion or a formula."""
