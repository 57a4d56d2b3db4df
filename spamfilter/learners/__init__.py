"""The learners: Naive Bayes, decision trees and rules. No I/O happens here."""
