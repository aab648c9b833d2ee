# For each lesson's exercises, in order:
#   correct     Two answers, with each of which the rest of the lesson must run.
#   equivalent  Other answers that the check must accept.
#   incorrect   Answers that it must refuse, each under a phrase of the expected reason.

1_first_classifier:
  - correct:
      - X_train, X_test, y_train, y_test = train_test_split(X, y, train_size=0.75, stratify=y, random_state=7)
      - |
        a, b = next(StratifiedKFold(4, shuffle=True, random_state=0).split(X, y))
        X_train, X_test, y_train, y_test = X.iloc[a], X.iloc[b], y.iloc[a], y.iloc[b]
    incorrect:
      - should be tables: X_train, y_train, X_test, y_test = train_test_split(X, y, stratify=y, random_state=0)
      - not stratified: X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
      - not a quarter: X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.75, stratify=y)
  - correct:
      - |
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)).fit(X_train, y_train)
        test_accuracy = accuracy_score(y_test, model.predict(X_test))
      - |
        from sklearn.base import clone
        model = clone(resubstitution_model).fit(X_train, y_train)
        test_accuracy = round((model.predict(X_test) == y_test).mean(), 3)
    equivalent:
      - |
        model = make_pipeline(make_pipeline(StandardScaler()), LogisticRegression(solver='newton-cg')).fit(X_train, y_train)
        test_accuracy = round(model.score(X_test, y_test), 2)
    incorrect:
      - Fit every step on those alone: model, test_accuracy = resubstitution_model, resubstitution_model.score(X_test, y_test)
      - not been fitted: model, test_accuracy = LogisticRegression(), 0.8
      - score on the training set: |
          model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(X_train, y_train)
          test_accuracy = model.score(X_train, y_train)
      - predicts differently: |
          model = make_pipeline(StandardScaler(), GaussianNB()).fit(X_train, y_train)
          test_accuracy = round(model.score(X_test, y_test), 2)
  - correct:
      - baseline_accuracy = DummyClassifier().fit(X_train, y_train).score(X_test, y_test)
      - baseline_accuracy = list(y_test).count(y_train.mode()[0]) / len(y_test)
    equivalent:
      - baseline_accuracy = round((y_test == 'LumA').mean(), 2)
    incorrect:
      - uniform guess: baseline_accuracy = 0.2
      - is a count: baseline_accuracy = y_test.value_counts().max()
      - should be numeric: baseline_accuracy = "LumA"
      - percentage: baseline_accuracy = round(100 * (y_test == 'LumA').mean())
  - correct:
      - |
        recalls = [confusion.loc[name, name] / confusion.loc[name].sum() for name in sizes.index]
        balanced_accuracy = sum(recalls) / 5
      - |
        recalls = {name: confusion.loc[name, name] / confusion.loc[name].sum() for name in sizes.index}
        balanced_accuracy = balanced_accuracy_score(y_test, neighbours.predict(X_test))
    equivalent:
      - recalls = (np.diag(confusion) / confusion.sum(axis=1)).round(2); balanced_accuracy = recalls.mean()
    incorrect:
      - precisions: recalls = np.diag(confusion) / confusion.sum(axis=0); balanced_accuracy = recalls.mean()
      - sum of the recalls: recalls = np.diag(confusion) / confusion.sum(axis=1); balanced_accuracy = recalls.sum()
      - not at the expected indices: |
          recalls = (np.diag(confusion) / confusion.sum(axis=1)).set_axis(sizes.index)
          balanced_accuracy = recalls.mean()
  - correct:
      - |
        bayes_predictions = list(cross_val_predict(GaussianNB(), X.to_numpy(), y, cv=folds))
        bayes_score = recall_score(y, bayes_predictions, average="macro")
      - |
        bayes_predictions = y.copy()
        for a, b in folds.split(X, y):
            bayes_predictions.iloc[b] = GaussianNB().fit(X.iloc[a], y.iloc[a]).predict(X.iloc[b])
        bayes_score = balanced_accuracy_score(y, bayes_predictions)
    equivalent:
      - |
        bayes_predictions = pd.Series(cross_val_predict(bayes, X, y, cv=folds), y.index)
        bayes_score = round(balanced_accuracy_score(y, bayes_predictions), 2)
        bayes_predictions = bayes_predictions.sort_values()
    incorrect:
      - trained on the same tumours: bayes_predictions = GaussianNB().fit(X, y).predict(X); bayes_score = balanced_accuracy_score(y, bayes_predictions)
      - with `cv=folds`: bayes_predictions = cross_val_predict(bayes, X, y); bayes_score = balanced_accuracy_score(y, bayes_predictions)
      - ordinary accuracy: bayes_predictions = cross_val_predict(bayes, X, y, cv=folds); bayes_score = accuracy_score(y, bayes_predictions)

2_leakage:
  - correct:
      - y_shuffled = y.sample(frac=1, random_state=1).values
      - y_shuffled = pd.Series(rng.permutation(y))
    incorrect:
      - more regular: y_shuffled = np.sort(y)
      - more regular: y_shuffled = np.roll(y, 1)
      - more regular: y_shuffled = np.roll(y, 20)
      - more regular: y_shuffled = y.to_numpy()[::-1]
      - ids were reordered: y_shuffled = y.sample(frac=1)
      - counts differ: y_shuffled = np.random.default_rng(1).choice(["EWS", "RMS"], len(y), p=[0.9, 0.1])
  - correct:
      - genes = list(X.columns[np.argsort(-abs(model.fit(X, y_shuffled)[-1].coef_[0]))[:80]])
      - genes = X.columns[abs(model.fit(X, y_shuffled)[-1].coef_[0]).argsort()[-60:]].to_numpy()
    equivalent:
      - |
        weights = pd.Series(abs(model.fit(X, y_shuffled)[-1].coef_[0]), X.columns)
        genes = set(weights.nlargest(50).index)
      - |
        weights = pd.Series(abs(model.fit(X, y_shuffled)[-1].coef_[0]), X.columns)
        genes = weights.rank(ascending=False) <= 50
    incorrect:
      - These genes score: genes = X.columns[:50]
      - at most 100: genes = X.columns
      - These genes score: genes = range(50)
      - column names: genes = pd.Series(1.5, X.columns[:50])
  - correct:
      - expected_hits, hits = X.shape[1] / 20, np.count_nonzero(p_values < 0.05)
      - expected_hits, hits = round(0.05 * X.shape[1]), len([p for p in p_values if p <= 0.05])
    incorrect:
      - unrelated gene: expected_hits, hits = 0, (p_values < 0.05).sum()
      - of the samples: expected_hits, hits = 0.05 * len(X), (p_values < 0.05).sum()
      - a proportion: expected_hits, hits = 0.05 * len(p_values), (p_values < 0.05).mean()
      - differs from the value: expected_hits, hits = 0.05 * len(p_values), (p_values < 0.05).sum() + 1
  - correct:
      - |
        honest = make_pipeline(StandardScaler(), SelectKBest(k=50), LogisticRegression())
        honest_score = cross_val_score(honest, X, y_shuffled, cv=folds, scoring="balanced_accuracy").mean()
      - |
        from sklearn.pipeline import Pipeline
        honest = Pipeline([("genes", SelectKBest(k=50)), ("scale", StandardScaler()), ("fit", LogisticRegression())])
        honest_score = score(honest, X, y_shuffled)
    equivalent:
      - |
        honest = make_pipeline(SelectKBest(f_classif, k=50), model)
        honest_score = score(honest, X, y_shuffled)
      - |
        from sklearn.feature_selection import GenericUnivariateSelect
        honest = make_pipeline(GenericUnivariateSelect(mode='k_best', param=50), model)
        honest_score = round(score(honest, X, y_shuffled), 2)
    incorrect:
      - predicts differently: honest = make_pipeline(SelectKBest(k=50), KNeighborsClassifier()); honest_score = score(honest, X, y_shuffled)
      - without a scaler: honest = make_pipeline(SelectKBest(k=50), LogisticRegression()); honest_score = score(honest, X, y_shuffled)
      - which leaks: |
          honest = make_pipeline(SelectKBest(k=50), StandardScaler(), LogisticRegression())
          honest_score = score(honest, X_best, y_shuffled)
      - uses all genes: |
          honest = model
          honest_score = score(honest, X, y_shuffled)
      - predicts differently: |
          honest = make_pipeline(SelectKBest(k=40), model)
          honest_score = score(honest, X, y_shuffled)
  - correct:
      - patient_folds = tuple(StratifiedGroupKFold(5).split(X_twice, y_twice, patients))
      - patient_folds = [[list(a), list(b)] for a, b in StratifiedGroupKFold(5).split(X_twice, y_twice, patients)]
    equivalent:
      - |
        fold_indices = np.tile(np.arange(len(X)) % 5, 2)
        patient_folds = [(fold_indices != index, fold_indices == index) for index in range(5)]
    incorrect:
      - five pairs: patient_folds = [b for _, b in StratifiedGroupKFold(5).split(X_twice, y_twice, patients)]
      - train on all the rows: patient_folds = [(a[:2], b) for a, b in StratifiedGroupKFold(5).split(X_twice, y_twice, patients)]
      - on both sides: patient_folds = list(folds.split(X_twice, y_twice))
      - five pairs: patient_folds = [1, 2, 3, 4, 5]

3_imbalance:
  - correct:
      - precision, recall = metrics.precision_score(y, plain_predictions), metrics.recall_score(y, plain_predictions)
      - precision, recall = y[plain_predictions].mean(), plain_predictions[y == 1].mean()
    equivalent:
      - precision, recall = round(tp / (tp + fp), 2), round(tp / (tp + fn), 2)
    incorrect:
      - That is recall: precision, recall = tp / (tp + fn), tp / (tp + fp)
      - fraction of all tumours: precision, recall = tp / len(y), tp / (tp + fn)
      - specificity: precision, recall = tp / (tp + fp), tn / (tn + fp)
      - precision for the other tumours: precision, recall = tn / (tn + fn), tp / (tp + fn)
  - correct:
      - with_smote = make_sampling_pipeline(StandardScaler(), SMOTE(random_state=0), plain[-1])
      - |
        from imblearn.pipeline import Pipeline
        with_smote = Pipeline([("a", StandardScaler()), ("b", SMOTE(random_state=0)), ("c", LogisticRegression(C=0.01, max_iter=500))])
    equivalent:
      - with_smote = make_sampling_pipeline(StandardScaler(), SMOTE(random_state=0, sampling_strategy='minority'), make_pipeline(LogisticRegression(C=C, solver='newton-cg')))
    incorrect:
      - cannot hold a step: with_smote = make_pipeline(StandardScaler(), SMOTE(random_state=0), LogisticRegression(C=C))
      - default `C`: with_smote = make_sampling_pipeline(StandardScaler(), SMOTE(random_state=0), LogisticRegression())
      - raised ValueError: with_smote = make_sampling_pipeline(StandardScaler(), SMOTE(sampling_strategy=0.01), LogisticRegression(C=C))
      - raised: with_smote = make_sampling_pipeline(StandardScaler, SMOTE, LogisticRegression)
      - without resampling: with_smote = plain
      - before scaling: with_smote = make_sampling_pipeline(SMOTE(random_state=0), plain)
      - predicts differently: with_smote = make_sampling_pipeline(StandardScaler(), SMOTE(random_state=0, sampling_strategy=0.8), plain[-1])
  - correct:
      - |
        weight = (1 - y.mean()) / y.mean()
        with_weights = make_pipeline(StandardScaler(), LogisticRegression(C=C, class_weight={1: weight}))
      - |
        weight = round(len(y) / y.sum() - 1, 2)
        with_weights = make_sampling_pipeline(StandardScaler(), LogisticRegression(C=C, class_weight={False: 1, True: weight}))
    equivalent:
      - |
        weight = round(len(y) / y.sum() - 1)
        with_weights = make_pipeline(make_pipeline(StandardScaler(), LogisticRegression(C=C, class_weight={1: weight})))
    incorrect:
      - ratio of all tumours: |
          weight = len(y) / y.sum()
          with_weights = make_pipeline(StandardScaler(), LogisticRegression(C=C, class_weight={1: weight}))
      - on the common class: |
          weight = len(y) / y.sum() - 1
          with_weights = make_pipeline(StandardScaler(), LogisticRegression(C=C, class_weight={0: weight, 1: 1}))
      - predicts differently: |
          weight = len(y) / y.sum() - 1
          with_weights = make_sampling_pipeline(StandardScaler(), SMOTE(), LogisticRegression(C=C, class_weight={1: weight}))
      - without weights: |
          weight = len(y) / y.sum() - 1
          with_weights = plain
      - '"balanced"': |
          weight = len(y) / y.sum() - 1
          with_weights = make_pipeline(StandardScaler(), LogisticRegression(C=C, class_weight='balanced'))
      - right ratio: |
          weight = len(y) / y.sum() - 1
          with_weights = make_pipeline(StandardScaler(), LogisticRegression(C=C, class_weight={0: 1 / weight, 1: 1}))
  - correct:
      - threshold = 0.09; predictions = [int(p > threshold) for p in plain_proba]
      - threshold = 1 / 11; predictions = pd.Series(plain_proba * miss_cost > 1 - plain_proba)
    equivalent:
      - threshold = 0.09; predictions = plain_proba >= 1 / 11
    incorrect:
      - break-even odds: threshold = 0.1; predictions = plain_proba >= threshold
      - for the other class: threshold = 1 / 11; predictions = plain_proba < threshold
      - differs from the value: threshold = 1 / 11; predictions = smote_proba >= threshold
  - correct:
      - tuned = TunedThresholdClassifierCV(plain, scoring=metrics.make_scorer(metrics.f1_score), cv=3, thresholds=25)
      - tuned = TunedThresholdClassifierCV(estimator=plain, thresholds=25, cv=StratifiedKFold(3), scoring="f1")
    equivalent:
      - tuned = TunedThresholdClassifierCV(plain, scoring='f1', cv=3, thresholds=np.linspace(0, 1, 25))
      - tuned = TunedThresholdClassifierCV(plain, scoring=metrics.make_scorer(metrics.fbeta_score, beta=1), cv=3, thresholds=25)
    incorrect:
      - does not compute the F1: tuned = TunedThresholdClassifierCV(plain, cv=3, thresholds=25)
      - without a scaler: tuned = TunedThresholdClassifierCV(plain[-1], scoring="f1", cv=3, thresholds=25)
      - raised ValueError: tuned = TunedThresholdClassifierCV(plain, scoring="f1", cv=1, thresholds=25)
      - F1 of class 0: tuned = TunedThresholdClassifierCV(plain, scoring=metrics.make_scorer(metrics.f1_score, pos_label=0), cv=3, thresholds=25)
      - does not compute the F1: tuned = TunedThresholdClassifierCV(plain, scoring=metrics.make_scorer(metrics.f1_score, average='macro'), cv=3, thresholds=25)
      - folds is 5: tuned = TunedThresholdClassifierCV(plain, scoring='f1', cv=None, thresholds=25)
      - tries 10 thresholds: tuned = TunedThresholdClassifierCV(plain, scoring='f1', cv=3, thresholds=10)
      - predicts one class: tuned = TunedThresholdClassifierCV(plain, scoring='f1', cv=3, thresholds=np.arange(25))

4_check_a_paper:
  - correct:
      - |
        deceased = [round(n * mean) for n, mean in zip(sizes, means)]
        living = [n - d for n, d in zip(sizes, deceased)]
      - deceased = pd.Series(sizes * means).round(); living = pd.Series(sizes * (1 - means)).round()
    incorrect:
      - not whole numbers: deceased = sizes * means; living = sizes - deceased
      - are the living: living = np.round(sizes * means); deceased = sizes - living
      - group sizes: deceased = np.round(sizes * means); living = sizes
  - correct:
      - f_ratio, _ = stats.f_oneway(*([0] * a + [1] * b for a, b in counts.to_numpy()))
      - f_ratio = round(stats.ttest_ind(*(np.repeat([0, 1], row) for row in counts.to_numpy())).statistic ** 2, 2)
    incorrect:
      - four counts: f_ratio = stats.f_oneway(*counts.to_numpy()).statistic
      - whole result: f_ratio = stats.f_oneway(*(np.repeat([0, 1], row) for row in counts.to_numpy()))
      - differs from the value: f_ratio = stats.chi2_contingency(counts).statistic
  - correct:
      - 'agrees = lambda value, printed: f"{value:.{len(printed.partition(chr(46))[2])}f}" == printed'
      - |
        from decimal import Decimal
        agrees = lambda value, printed: abs(value - float(printed)) <= 0.5 * 10.0 ** Decimal(printed).as_tuple().exponent
    incorrect:
      - the value is 0.1234: 'agrees = lambda value, printed: value == float(printed)'
      - the value is 2.7: 'agrees = lambda value, printed: round(value, 4) == float(printed)'
      - the value is 0.1235: 'agrees = lambda value, printed: str(value).startswith(printed)'
      - the value is 0.25: 'agrees = lambda value, printed: False'
  - correct:
      - _, fisher_p = stats.fisher_exact(counts.T)
      - fisher_p = round(stats.fisher_exact(counts.to_numpy())[1], 4)
    equivalent:
      - fisher_p = round(stats.fisher_exact(counts).pvalue, 2)
    incorrect:
      - tail alone: fisher_p = stats.fisher_exact(counts, alternative="less").pvalue
      - odds ratio: fisher_p = stats.fisher_exact(counts).statistic
      - differs from the value: fisher_p = stats.chi2_contingency(counts, correction=False).pvalue
      - too few digits: fisher_p = round(stats.fisher_exact(counts).pvalue, 1)
  - correct:
      - implied_r_squared = [1 / (1 + (c["observations"] - 2) / c["f_ratio"]) for _, c in numbers.items()]
      - implied_r_squared = numbers.T.eval("f_ratio / (f_ratio + observations - 2)").to_numpy()
    equivalent:
      - implied_r_squared = numbers.T.eval('f_ratio / (f_ratio + observations - 2)').round(4)[::-1].to_dict()
    incorrect:
      - between / within: implied_r_squared = numbers.T.eval("f_ratio / (observations - 2)")
      - n − 1 degrees: implied_r_squared = numbers.T.eval("f_ratio / (f_ratio + observations - 1)")
      - printed values: implied_r_squared = numbers.loc["r_squared"]

5_survival_signatures:
  - correct:
      - high = patients.MKI67 > np.median(patients.MKI67); real_p = compute_log_rank_p(real, high)
      - high = (patients.MKI67.rank(pct=True) > 0.5).astype(int); real_p = compute_log_rank_p(real, high == 0)
    equivalent:
      - high = np.asarray(patients.MKI67 > patients.MKI67.median(), int); real_p = compute_log_rank_p(real, high)
      - high = patients.MKI67 >= patients.MKI67.median(); real_p = float(f'{compute_log_rank_p(real, high):.1g}')
    incorrect:
      - above the mean: high = patients.MKI67 > patients.MKI67.mean(); real_p = compute_log_rank_p(real, high)
      - below the median: high = patients.MKI67 < patients.MKI67.median(); real_p = compute_log_rank_p(real, high)
      - differs from the value: high = patients.MKI67 > patients.MKI67.median(); real_p = compute_log_rank_p(make_survival_target(True, real['time']), high)
  - correct:
      - best = abs(correlations).sort_values().index[-20:]; risk = (Z[best] * np.sign(correlations[best])).sum(axis=1)
      - best = np.argsort(-abs(correlations.to_numpy()))[:20]; risk = list(Z.to_numpy()[:, best] @ np.sign(correlations.to_numpy()[best]))
    equivalent:
      - best = correlations.abs().nlargest(20).index; risk = (Z[best] @ np.sign(correlations[best])).round(2)
    incorrect:
      - most positive: risk = Z[correlations.nlargest(20).index].sum(axis=1)
      - without signs: risk = Z[correlations.abs().nlargest(20).index].sum(axis=1)
      - differs from the value: risk = Z @ np.sign(correlations)
  - correct:
      - 'find_smallest_p = lambda y, risk, cuts: np.min([compute_log_rank_p(y, risk <= cut) for cut in cuts])'
      - 'find_smallest_p = lambda y, risk, cuts: pd.Series(cuts).map(lambda cut: compute_log_rank_p(y, risk > cut)).min()'
    equivalent:
      - find_smallest_p = min(compute_log_rank_p(y, risk > cut) for cut in cuts)
    incorrect:
      - largest p-value: 'find_smallest_p = lambda y, risk, cuts: max(compute_log_rank_p(y, risk > cut) for cut in cuts)'
      - all the p-values: 'find_smallest_p = lambda y, risk, cuts: [compute_log_rank_p(y, risk > cut) for cut in cuts]'
      - too few digits: 'find_smallest_p = lambda y, risk, cuts: 0'
      - at the median: 'find_smallest_p = lambda y, risk, cuts: compute_log_rank_p(y, risk > np.median(risk))'
      - differs from the value: 'find_smallest_p = lambda y, risk, cuts: min(compute_log_rank_p(y, risk > cut) for cut in cuts[:-1])'
  - correct:
      - rest = np.logical_not(first); honest_p = compute_log_rank_p(y[rest], high_risk(y, first)[rest])
      - rest = np.flatnonzero(first == 0); honest_p = compute_log_rank_p(y.take(rest), high_risk(y, seen=first).take(rest))
    equivalent:
      - honest_p = round(compute_log_rank_p(y[~first], high_risk(y, first)[~first]), 2)
    incorrect:
      - in all patients: honest_p = compute_log_rank_p(y, high_risk(y, first))
      - in the training patients: honest_p = compute_log_rank_p(y[first], high_risk(y, first)[first])
      - test patients too: honest_p = compute_log_rank_p(y[~first], high_risk(y, everyone)[~first])
  - correct:
      - fair_p = np.mean(np.append(null, best_p) <= best_p)
      - fair_p = (sum(p <= best_p for p in null) + 1) / 40
    equivalent:
      - fair_p = round((1 + (null <= best_p).sum()) / 40, 2)
    incorrect:
      - without our own result: fair_p = (null <= best_p).mean()
      - under 0.05: fair_p = (null < 0.05).mean()
      - differs from the value: fair_p = best_p
