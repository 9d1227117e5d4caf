"""Logistic regression, binary or multinomial, with glmnet's penalty."""
