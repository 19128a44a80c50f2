"""Paper B: the stack, SHAP, the order of SMOTE, and its claims. Notebook 05 shows these steps."""
