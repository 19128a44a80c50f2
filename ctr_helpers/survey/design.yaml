# The randomised trial of Uruqi, Viktoratos and Tsadiras (2025), with questions in our own words.
# `ctr-study serve` runs it and `ctr-study survey` analyses it. See docs/user-study.md for every key.

groups:
  treatment: {ads: pipeline}    # ensemble, reranking, rewriting and an explanation
  # ensemble: {ads: ensemble}   # optional: the ensemble's top five, as the advertisers wrote them
  control: {ads: random}

site:
  title: A short study of online advertising
  pilot: false                  # always true on the demo's model and ads
  contact: ""                   # who runs the study, and how to reach them
  consent: |
    We are studying how people feel about the ads that websites choose for them. You will answer three
    questions about yourself, look at a mock web page with five ads, and tell us what you thought of them.
    It takes about ten minutes. Chance decides which version of the page you see. Nothing is for sale.

    We record your answers, the ads that you saw, which ones you clicked and how long you looked at them.
    We do not record your name, your IP address or your browser. One cookie keeps your place in the study.

    Taking part is your choice, and you can stop at any time. At the end you get a code with which you
    can delete your answers from our records.
  # target: 200                 # enrolment closes when this many have finished
  # panel:                      # for paid participants; docs/user-study.md has MTurk and SONA too
  #   name: Prolific
  #   id_parameter: PROLIFIC_PID
  #   finished: https://app.prolific.com/submissions/complete?cc=YOUR_COMPLETION_CODE
  #   screened_out: https://app.prolific.com/submissions/complete?cc=YOUR_SCREENED_OUT_CODE
  #   declined: https://app.prolific.com/submissions/complete?cc=YOUR_NO_CONSENT_CODE
  block_size: 6                 # a multiple of the number of groups
  category_field: site_category # the model field that the mock site's category fills
  categories: [food, travel, health, fashion, technology, finance, sports, home, entertainment, education,
               cars, pets]
  writer: template              # template, local, gemini or openai
  writer_seconds: 20            # after this long, the template writer stands in

eligibility:
  adult:
    text: Are you 18 or older?
    labels: [Yes, No]
    accept: [Yes]
  online:
    text: Do you use websites or social media in most weeks?
    labels: [Yes, No]
    accept: [Yes]

profile:                        # `field` is the model field that the answer fills, with `values`
  gender:                       # no field: it is used only to check the groups' balance
    text: What is your gender?
    labels: [Female, Male, Another gender]
    aliases: {Other: Another gender}
  age_band:
    text: How old are you?
    labels: [18-24, 25-34, 35-44, 45-54, 55+]
    field: age_band
  interest:
    text: Which of these topics interests you most?
    labels: [Food, Travel, Health, Fashion, Technology, Finance, Sports, Home, Entertainment, Education,
             Cars, Pets]
    field: interest
    values: [food, travel, health, fashion, technology, finance, sports, home, entertainment, education,
             cars, pets]

scale:                          # lowest first
  labels: [Strongly disagree, Disagree, Neither agree nor disagree, Agree, Strongly agree]
  aliases: {Neutral: Neither agree nor disagree}
  missing: []                   # more answers to offer that count as none, such as "Not applicable"

constructs:
  relevance:
    title: Ad relevance
    items:
      relevance_1: The recommended ad was about something that I care about.
      relevance_2: The recommended ad suited a person like me.
      relevance_3: The recommended ad offered something that I could use.
    reversed: []                # items on which agreeing means a low score
  intention:
    title: Intention to click
    items:
      intention_1: On a real website, I would click the recommended ad.
      intention_2: I would like to find out more about what it offers.
      intention_3: I would consider trying what it offers.
  explanation:
    title: Explanation
    descriptive: true           # the groups answer different questions, so there is no test
    items:                      # `hypothetical` is asked of people who saw no explanation
      explanation_1:
        text: The explanation made clear why this ad was picked for me.
        hypothetical: An explanation would make clear why this ad was picked for me.
      explanation_2:
        text: The explanation made me more willing to look at the ad.
        hypothetical: An explanation would make me more willing to look at the ad.
      explanation_3:
        text: The explanation gave me more trust in how the ad was picked.
        hypothetical: An explanation would give me more trust in how the ad was picked.
  comparison:
    title: Relevance against other ads
    items:
      comparison_1: The recommended ad suited me better than the four that were left out.
      comparison_2: Of the five ads, I would have picked the same one.
      comparison_3: The recommended ad fitted me better than the ads that I usually see.
  message:
    title: Message quality
    items:
      message_1: The wording of the recommended ad was easy to follow.
      message_2: I could tell at once what was on offer.
      message_3: The wording made the offer sound appealing.

factors:
  text: Which of these affect whether you click an ad?
  labels: [Relevance, Message, Brand, Design, Explanation, Transparency]

# attention:
#   exclude_at: 2               # whoever fails this many checks is left out of the analysis
#   checks:
#     attention_1: {text: "To show that you are reading, choose Disagree here.", accept: [Disagree]}
#     attention_2: {text: "To show that you are reading, choose Strongly agree here.", accept: [Strongly agree]}

smallest_effect: 0.3            # the rank-biserial correlation that the next study should detect
