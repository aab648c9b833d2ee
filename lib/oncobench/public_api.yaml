# The public API. Each section is one page of the site's API reference.
#
# names      Import paths of functions, classes and modules. A class's members follow the class.
# constants  Import paths, each with its description, since a constant has no docstring.
#
# The text is reStructuredText. tests/test_public_api.py checks this file against the code, the
# manual, the reports and the lessons.

- page: workflows
  title: Compare, validate and predict
  summary: The commands for your own cohort, as functions.
  names:
    - oncobench.compare
    - oncobench.validate
    - oncobench.predict
    - oncobench.load_model
  constants:
    oncobench.own.storage.TRUSTED: >-
      The types that a saved model may contain, besides those that skops trusts by default.

- page: evaluation
  title: Evaluation
  summary: Grids of models, their cross-validation, and estimates with intervals.
  names:
    - oncobench.evaluate
    - oncobench.Grid
    - oncobench.Model
    - oncobench.Holdout
    - oncobench.KFold
    - oncobench.Limits
    - oncobench.settings.Settings
    - oncobench.settings.get_settings
    - oncobench.settings.override_settings
    - oncobench.Results
    - oncobench.Results.scores
    - oncobench.Results.cells
    - oncobench.Results.statuses
    - oncobench.Results.where
    - oncobench.Results.one
    - oncobench.Estimate
    - oncobench.winners
    - oncobench.evaluation.votes.majority_vote
    - oncobench.stats.metrics.scale
    - oncobench.stats.thresholds.by_prevalence
    - oncobench.stats.thresholds.by_validation

- page: data
  title: Data
  summary: Cohorts, the catalogue of public data, and the readers of your own files.
  names:
    - oncobench.Cohort
    - oncobench.Cohort.from_frames
    - oncobench.Cohort.classes
    - oncobench.Cohort.targets
    - oncobench.Cohort.one_against_rest
    - oncobench.data.Source
    - oncobench.data.load_cohort
    - oncobench.data.load_cohorts
    - oncobench.data.load_table
    - oncobench.data.prepare
    - oncobench.data.source
    - oncobench.data.join
    - oncobench.data.own_cohort.read_cohort
    - oncobench.data.new_samples.read_new_samples
    - oncobench.data.matrices.read_matrix
    - oncobench.data.tables.read_table
    - oncobench.data.receptor_cohorts.Metabric
    - oncobench.data.receptor_cohorts.Metabric.load
    - oncobench.data.receptor_cohorts.Metabric.cohort
    - oncobench.data.variant_labels.read_files
    - oncobench.data.variant_labels.label_by_table
    - oncobench.data.variants.clean_variants

- page: estimators
  title: Classifiers and transformers
  summary: These are scikit-learn estimators, with the standard methods.
  names:
    - oncobench.models.auto.Auto
    - oncobench.models.auto.Auto.fit
    - oncobench.models.deep.NetworkClassifier
    - oncobench.models.deep.DenseClassifier
    - oncobench.models.steps.MedianImputer
    - oncobench.models.steps.TopFeatures
    - oncobench.papers.abbasi.feature_filter.DiverseFeatures
    - oncobench.models.information.InformationFilter
    - oncobench.models.floating.FloatingSelection
    - oncobench.models.forecast.Forecast
    - oncobench.models.forest_selection.ForestSelector
    - oncobench.models.forest_selection.SelectingClassifier
    - oncobench.data.variants.VariantEncoder
    - oncobench.fast.pca.PrincipalComponents

- page: weka
  title: WEKA's classifiers
  summary: Ports of WEKA's classifiers, as scikit-learn estimators.
  names:
    - oncobench.models.weka.BayesNet
    - oncobench.models.weka.NaiveBayes
    - oncobench.models.weka.Logistic
    - oncobench.models.weka.SGD
    - oncobench.models.weka.SimpleLogistic
    - oncobench.models.weka.SMO
    - oncobench.models.weka.VotedPerceptron
    - oncobench.models.weka.IBk
    - oncobench.models.weka.DecisionTable
    - oncobench.models.weka.JRip
    - oncobench.models.weka.OneR
    - oncobench.models.weka.PART
    - oncobench.models.weka.DecisionStump
    - oncobench.models.weka.J48
    - oncobench.models.weka.LMT
    - oncobench.models.weka.RandomForest
    - oncobench.models.weka.RandomTree
    - oncobench.models.weka.REPTree

- page: biomarkers
  title: Biomarkers
  summary: Feature importance, small panels, and transfer between cohorts.
  names:
    - oncobench.biomarkers.importance.Importance
    - oncobench.biomarkers.importance.Importance.of
    - oncobench.biomarkers.importance.Importance.leaders
    - oncobench.biomarkers.importance.Importance.stability
    - oncobench.biomarkers.importance.reasons
    - oncobench.biomarkers.panels.ForwardPanel
    - oncobench.biomarkers.transfer.train_and_test
    - oncobench.biomarkers.transfer.z_scores
  constants:
    oncobench.biomarkers.recorded.RECORDED_AUTO: >-
      The model ``auto``, whose fits store the weights that ``Importance.of`` and ``reasons`` read.

- page: signatures
  title: Signatures
  summary: Published gene signatures, their scores, and their tests against an outcome.
  names:
    - oncobench.io.signatures.read_signatures
    - oncobench.io.signatures.Signature
    - oncobench.io.signatures.match_signature
    - oncobench.io.signatures.MatchedSignature
    - oncobench.io.signatures.MatchedSignature.to_frame
    - oncobench.biomarkers.signatures.SignatureScorer
    - oncobench.biomarkers.signatures.SignatureScorer.match_signature
    - oncobench.biomarkers.signatures.SignatureScorer.compute_scores
    - oncobench.biomarkers.signatures.SignatureScorer.compute_missing_shares
    - oncobench.biomarkers.signatures.SignatureScorer.run_random_set_test
    - oncobench.biomarkers.signatures.RandomSetTest
    - oncobench.biomarkers.signatures.RandomSetTest.p_value
    - oncobench.biomarkers.signatures.regress_out
    - oncobench.tasks.Task.build_outcome_model
    - oncobench.stats.association.estimate_association
    - oncobench.stats.association.Association

- page: results
  title: Returned objects
  summary: >-
    The objects that the functions return. Their attributes are stable. Their class names and
    import paths may change, so do not import or construct them.
  names:
    - oncobench.own.comparison.Comparison
    - oncobench.own.comparison.Comparison.leaderboard
    - oncobench.own.comparison.Comparison.predictions
    - oncobench.own.comparison.Comparison.rivals
    - oncobench.own.comparison.Comparison.always_wrong
    - oncobench.own.comparison.Comparison.top_features
    - oncobench.own.comparison.Comparison.modalities
    - oncobench.own.comparison.Comparison.modality_patterns
    - oncobench.own.comparison.Comparison.added_value
    - oncobench.own.comparison.Comparison.panel
    - oncobench.own.comparison.Comparison.sites
    - oncobench.own.comparison.Comparison.learning_curve
    - oncobench.own.comparison.Comparison.metrics
    - oncobench.own.comparison.Comparison.positive
    - oncobench.own.comparison.Comparison.high_risk
    - oncobench.own.comparison.Comparison.winner
    - oncobench.own.comparison.Comparison.score
    - oncobench.own.comparison.Comparison.chance
    - oncobench.own.comparison.Comparison.p_value
    - oncobench.own.comparison.Comparison.beats_chance
    - oncobench.own.comparison.Comparison.interval_excludes_chance
    - oncobench.own.comparison.Comparison.repeated_predictions
    - oncobench.own.comparison.Comparison.quotable
    - oncobench.own.comparison.Comparison.summary
    - oncobench.own.comparison.Comparison.title
    - oncobench.own.comparison.Comparison.findings
    - oncobench.own.comparison.Comparison.controls
    - oncobench.own.comparison.Comparison.cohort
    - oncobench.own.comparison.Comparison.reading
    - oncobench.own.comparison.Comparison.results
    - oncobench.own.comparison.Comparison.roles
    - oncobench.own.comparison.Comparison.has_omics
    - oncobench.own.comparison.Comparison.model
    - oncobench.own.comparison.Comparison.save
    - oncobench.own.validation_result.ValidationResult
    - oncobench.own.validation_result.ValidationResult.score
    - oncobench.own.validation_result.ValidationResult.fall
    - oncobench.own.validation_result.ValidationResult.findings
    - oncobench.own.validation_result.ValidationResult.notes
    - oncobench.own.validation_result.ValidationResult.controls
    - oncobench.own.validation_result.ValidationResult.summary
    - oncobench.own.validation_result.ValidationResult.quotable
    - oncobench.own.validation_result.ValidationResult.positive
    - oncobench.own.validation_result.ValidationResult.high_risk
    - oncobench.own.validation_result.ValidationResult.answer
    - oncobench.own.validation_result.ValidationResult.added_value
    - oncobench.own.added_value.AddedValue
    - oncobench.own.added_value.ClinicalGain
    - oncobench.own.signature_result.SignatureResult
    - oncobench.own.signature_result.SignatureResult.holds
    - oncobench.own.signature_result.SignatureResult.association
    - oncobench.own.signature_result.SignatureResult.random_p_value
    - oncobench.own.signature_result.SignatureResult.summary
    - oncobench.own.signature_result.SignatureCollectionResult
    - oncobench.own.signature_result.SignatureCollectionResult.summary
    - oncobench.own.trained.TrainedModel
    - oncobench.own.trained.TrainedModel.predict
    - oncobench.own.trained.TrainedModel.predict_proba
    - oncobench.own.trained.TrainedModel.coefficients
    - oncobench.own.trained.TrainedModel.rule
    - oncobench.own.trained.TrainedModel.save
    - oncobench.stats.class_predictions.ClassPredictions
    - oncobench.stats.class_predictions.ClassPredictions.score
    - oncobench.stats.class_predictions.ClassPredictions.estimate
    - oncobench.stats.class_predictions.ClassPredictions.to_frame
    - oncobench.data.Cohorts
    - oncobench.data.Cohorts.summary
    - oncobench.data.Cohorts.class_counts
    - oncobench.data.Cohorts.dropped
    - oncobench.data.own_cohort.LoadedCohort
    - oncobench.data.own_cohort.LoadedCohort.notes
    - oncobench.io.new_samples.NewSamples
    - oncobench.io.new_samples.NewSamples.missing_share

- page: reports
  title: Reports
  summary: The tables, figures, claims and text of a notebook or a ``report.ipynb``.
  names:
    - oncobench.report.Output
    - oncobench.report.Output.table
    - oncobench.report.Output.figure
    - oncobench.report.Output.say
    - oncobench.report.Output.heading
    - oncobench.report.Output.box
    - oncobench.report.Output.bullets
    - oncobench.runner.interactive.apply_parameters
    - oncobench.report.Ledger
    - oncobench.report.Ledger.decide
    - oncobench.report.Ledger.decide_readings
    - oncobench.report.Ledger.show
    - oncobench.report.figures.intervals
    - oncobench.report.figures.heatmaps
    - oncobench.report.features.top_features
    - oncobench.report.outcomes.band
    - oncobench.report.outcomes.risk_groups
    - oncobench.report.theme.colours
    - oncobench.report.theme.use_theme
    - oncobench.own.wording.answer
    - oncobench.own.wording.read_and_dropped
    - oncobench.own.wording.checks_passed
    - oncobench.own.wording.unfinished
    - oncobench.own.wording.sharing
    - oncobench.own.manuscript.methods
    - oncobench.own.manuscript.flow
    - oncobench.own.manuscript.characteristics
    - oncobench.own.manuscript.checklist
    - oncobench.own.cohort_sections.show_inputs
    - oncobench.own.cohort_sections.show_overview
    - oncobench.own.feature_sections.show_panel
    - oncobench.own.feature_sections.show_ranked_features
    - oncobench.own.model_sections.show_answer
    - oncobench.own.model_sections.show_leaderboard
    - oncobench.own.model_sections.show_breakdowns
    - oncobench.own.model_sections.show_best_model
    - oncobench.own.model_sections.show_saved_model
    - oncobench.own.model_sections.show_methods
    - oncobench.own.sections.headline
    - oncobench.own.sections.own_folder
    - oncobench.own.sections.show_roles
    - oncobench.own.sections.show_checks
    - oncobench.own.sections.predictions
    - oncobench.own.sections.clinical_use
    - oncobench.own.validation_sections.show_answer
    - oncobench.own.validation_sections.show_evidence
    - oncobench.own.validation_sections.show_limits
    - oncobench.own.coefficients.describe_formula
  constants:
    oncobench.report.theme.PALETTE: The theme's colour-blind-safe colours, in order of use.
    oncobench.report.theme.GREY: The colour of baselines and reference lines.

- page: workshop
  title: Workshop
  summary: What the lessons import besides the above. These may change between releases.
  names:
    - oncobench.stats.survival.make_survival_target
    - oncobench.stats.survival.compute_martingale_residuals
    - oncobench.stats.survival.compute_log_rank_p
    - oncobench.data.metabric.load_patients
    - oncobench.papers.banupriya.receptors.compute_counts_from_means
    - oncobench.papers.banupriya.receptors.compute_fisher_p_values
    - oncobench.papers.banupriya.receptors.compute_anova
    - oncobench.papers.banupriya.receptors.estimate_odds_ratio
    - oncobench.papers.banupriya.survival_curves.plot_survival_curves
    - oncobench.workshop.accuracy
    - oncobench.workshop.leakage
    - oncobench.workshop.imbalance
    - oncobench.workshop.printed_tables
    - oncobench.workshop.signatures
  constants:
    oncobench.paths.PARAMS: The directory of the parameter files and the claim files.

- page: extending
  title: Extension points
  summary: >-
    What a contributor implements or registers to add a task, a check, a model or a resampler.
    These may change between releases.
  names:
    - oncobench.tasks.Task
    - oncobench.tasks.Task.parse_labels
    - oncobench.stats.held_out.HeldOut
    - oncobench.checks.registry.Check
    - oncobench.checks.context.CheckContext
    - oncobench.diagnostics.Diagnostic
    - oncobench.io.options.ReadOptions
    - oncobench.stats.metrics.Metric
  constants:
    oncobench.diagnostics.NoteLog: The collector of a reader's notes.
    oncobench.rendering.Option: A reference to an option, inside a message.
    oncobench.stats.metrics.METRICS: The registered metrics.
    oncobench.own.config.ComparisonConfig: The options of ``compare``, validated and frozen.
    oncobench.own.config.ValidationConfig: The options of ``validate``, validated and frozen.
    oncobench.own.result.ComparisonResult: The data of a ``Comparison``, without its methods of output.
    oncobench.run_context.RunContext: What the runner tells a notebook's kernel, or a worker.
    oncobench.tasks.registry.TASKS: The registered tasks.
    oncobench.checks.registry.CHECKS: The registered checks.
    oncobench.models.registry.MODELS: The registered models, which a ``Grid`` selects by name.
    oncobench.models.resamplers.RESAMPLERS: >-
      The registered resamplers, which a ``Grid`` selects by name.
