# Model-written examples of each topic. With a sentence embedder, a text takes the topic of the example nearest in
# meaning. With TF-IDF only these spellings are known. Either way they need not be complete: a profile entry that is
# not recognised as everyday is not used, and a child is shown only ads that are.
restricted:
  alcohol: malbec, shiraz, zinfandel, syrah, chianti, bordeaux, cava, soju, schnapps, absinthe, aperitif, mimosas, sangria,
    shandy, hoppy, brewpub, nightlife, sommelier, cask strength, bottle shop, drinkaware,
    alcohol, alcoholic drinks, drinking, booze, liquor, spirits, whiskey, whisky, single malt scotch, bourbon,
    vodka, gin, rum, tequila, brandy, cognac, liqueur, cocktails, beer, craft beer, lager, ale, IPA, stout, cider, hard
    seltzer, wine, red wine, merlot, chardonnay, winery, champagne, prosecco, brewery, distillery, pubs, happy hour,
    ABV, drink responsibly, scotch, single malt, sherry casks, sherry, port wine, vermouth, mezcal, margarita, martini,
    mojito, pilsner, sauvignon, pinot, cabernet, riesling, rioja, vineyard, taproom, off-licence, nightclub, drinker,
    hangover
  gambling: igaming, odds boost, enhanced odds, best odds, live dealer, Powerball, keno, craps, pokies, punters, cash prizes,
    real money, no deposit bonus, daily fantasy, gambleaware,
    gambling, gamble, betting, sports betting, bets, free bets, wager, bookmaker, sportsbook, betting odds,
    parlay, casino, online casino, slot machines, slots, free spins, jackpot, poker, roulette, blackjack, bingo,
    lottery, lotto, scratch cards, play for real money, bookie, gambler, place a bet, bet on, hold'em, baccarat, spin
    the reels, lottery draw, sweepstakes, horse racing tips
  tobacco and drugs: smoke shop, indica, sativa, bongs, vaporizers, nic salts, cigarillos, dispensary, edibles,
    tobacco, smoking, cigarettes, cigars, nicotine, nicotine pouches, vaping, vape, e-cigarettes,
    e-liquid, hookah, shisha, cannabis, marijuana, THC, CBD, cannabis dispensary, recreational drugs, smoker, snus, vape
    pods, puffs, humidor, weed edibles, pre-rolls, kratom, psychedelics
  dating and adult: single women, single men, local singles, perfect partner, intimacy, NSFW, OnlyFans, sexy,
    dating, dating app, online dating, meet singles, find love, matchmaking, flirt, hookups, adult
    entertainment, adults only, erotic, porn, sex, sex toys, escorts, strip club, singles near you, speed dating,
    soulmate, nude, XXX, cam girls, fetish, vibrator
  weapons: concealed carry, bolt-action, semi-automatic, calibre, caliber, 9mm, AR-15, gunsmith, stun guns, machetes,
    weapons, guns, firearms, rifles, handguns, pistols, shotguns, ammunition, ammo, combat knives, fireworks,
    revolver, crossbow, air gun, holster
sensitive:
  addiction: addiction, addict, alcoholism, alcoholic, sobriety, sober, teetotal, abstinence, in recovery, rehab,
    relapse, detox clinic, Alcoholics Anonymous, AA meetings, twelve step programme, staying clean, dry January, problem
    gambling, self-exclusion, substance abuse, on the wagon, 12 steps, twelve steps, sobering up, recovering, Gamblers
    Anonymous, withdrawal
  health: illness, disease, medical condition, diagnosis, symptoms, syndrome, disorder, infection, medical treatment,
    medication, prescription drugs, medical devices, clinic, hospital, surgery, transplant, chronic pain, back pain,
    diabetes, insulin, blood sugar, glucose, cancer, tumour, chemotherapy, oncology, heart disease, high blood pressure,
    cholesterol, asthma, inhaler, allergies, arthritis, migraine, epilepsy, multiple sclerosis, Parkinson's, dementia,
    kidney dialysis, bowel disease, coeliac, gluten intolerance, thyroid, autoimmune, eczema, acne, hair loss, HIV,
    sexually transmitted infection, erectile dysfunction, incontinence, menopause, obesity, weight loss, eating
    disorder, disability, wheelchair, mobility aids, deaf, hearing aids, blindness, autism, ADHD, dyslexia, mental
    health, depression, antidepressants, anxiety, panic attacks, bipolar, schizophrenia, PTSD, trauma, therapy,
    counselling, insomnia, sleep apnea, suicide, support group, diabetic, type 1, type 2, lupus, Crohn's, gout,
    leukemia, Alzheimer's, chemo, dialysis, celiac, IBS, OCD, herpes, fibromyalgia, endometriosis, psoriasis, tinnitus,
    anorexia, allergy, allergic, disabled, medical, doctor, pharmacy, medicine, hospice, joint replacement, sign
    language, chronic, pain relief, injury, physiotherapy, health condition
  pregnancy: pregnancy, pregnant, expecting a baby, trying for a baby, trying to conceive, trimester, due date,
    maternity, prenatal, antenatal classes, morning sickness, childbirth, midwife, postpartum, breastfeeding, newborn,
    fertility, IVF, ovulation, miscarriage, abortion, contraception, baby bump, baby shower, egg freezing, expecting,
    expectant, mum-to-be
  belief: religion, religious, faith, God, prayer, worship, scripture, pilgrimage, church, Christian, Catholic,
    Protestant, evangelical, Mormon, Jesus, Bible, Islam, Muslim, mosque, Quran, Ramadan, Eid, halal, hijab, Judaism,
    Jewish, synagogue, Torah, kosher, Sabbath, Hanukkah, Hindu, Diwali, temple, Buddhism, Sikh, pagan, atheism,
    Christianity, Islamic, Buddhist, Hinduism, Baptist, Methodist, Jehovah's Witnesses, gospel, rosary, Shabbat,
    Passover, atheist, spirituality, beliefs
  politics: politics, political party, elections, voting, left-wing, right-wing, conservative, liberal, socialism,
    communist, Republican, Democrat, Labour party, activism, protest, feminism, trade union, political, Tory, MAGA,
    libertarian
  orientation: sexual orientation, LGBTQ, gay, lesbian, bisexual, asexual, queer, same-sex, Pride parade, coming out,
    transgender, trans, non-binary, gender identity, gender transition, LGBT, orientation, sexuality, homosexual,
    pansexual, drag queens, Grindr
  origin: ethnicity, racial identity, ethnic minority, Black community, African American, Hispanic, Latino, Asian
    heritage, indigenous, caste, immigrant, immigration status, refugee, asylum, ethnic, Romani
  hardship: debt, bankruptcy, bad credit, payday loans, eviction, foreclosure, poverty, welfare benefits, unemployed,
    laid off, homeless, divorce, bereavement, grief, widow, funeral, domestic abuse, criminal record, prison, parole,
    unemployment, redundancy
everyday:
  food: beverages,
    food, cooking, baking, recipes, cookbooks, restaurants, takeaway, groceries, grocery and beverages, meal kits,
    pizza, pasta, burgers, steak, meat, seafood, sushi, noodles, curry, salad, fruit, vegetables, vegan, vegetarian,
    bread, cheese, cakes, chocolate, sweets, ice cream, snacks, spices, barbecue, breakfast, coffee, tea, juice, soft
    drinks, Italian food, Indian food, Chinese food, Mexican food, cook, chef, dinner, lunch, dining, bakery, sourdough,
    ramen, tacos, soup, sandwiches, desserts, pastry, plant-based, grilling, smoothies, espresso, supermarket, ginger
    ale, root beer, drinking water, Thai food, Japanese food
  travel: travel, holidays, vacation, flights, hotels, beach resorts, cruises, trains, road trips, city breaks,
    backpacking, sightseeing, luggage, museums, travelling, traveling, trips, tours, tourism, airlines, hostels,
    beaches, islands, camper vans, van life, theme parks, Europe, Italy, France, Spain, Japan, Paris, Lisbon, London
  outdoors: outdoors, outdoor living, camping, tents, hiking, walking, climbing, mountains, fishing, hunting, sailing,
    boats, kayaking, nature, wildlife, birdwatching, beekeeping, farming, the environment, weather, outdoor, trekking,
    trails, bouldering, canoeing, foraging, stargazing, animal rights, sustainability
  sport: sports, team sports, football, soccer, basketball, baseball, rugby, cricket, hockey, volleyball, tennis,
    badminton, golf, bowling, archery, running, marathon, cycling, bikes, swimming, surfing, diving, skiing,
    snowboarding, skating, boxing, martial arts, horse riding, motor racing, athletics, Olympics, jogging, triathlon,
    biking, skateboarding, snorkelling, scuba, rowing, wrestling, karate, squash, pickleball, table tennis, darts,
    snooker, softball, netball, gymnastics, equestrian, endurance, Formula 1, NBA, NFL, Premier League
  wellbeing: health, health and beauty, wellness, fitness, gym, exercise, weightlifting, yoga, pilates, meditation,
    healthy eating, vitamins, spa, beauty, makeup, skincare, sunscreen, perfume, hairstyles, shaving, workouts,
    CrossFit, nutrition, mindfulness, massage, massage guns, sleep, cosmetics, hair, nails, tattoos, grooming
  fashion: fashion, clothing, clothes, shoes, sneakers, boots, dresses, jeans, shirts, coats, handbags, jewellery,
    watches, sunglasses, shopping, bargains, gifts, style, apparel, footwear, trainers, jackets, socks, hats, bags,
    wallets, jewelry, accessories, streetwear, thrifting, deals, retail
  technology: technology, tech, gadgets, consumer electronics, computers, laptops, phones, headphones, cameras, drones,
    software, apps, programming, coding, artificial intelligence, robots, internet, cybersecurity, antivirus, social
    media, electronics, smartphones, tablets, PCs, keyboards, speakers, audio, wifi, smart home, computing, code,
    no-code, AI, data science, web design, robotics, 3D printing, Linux, Python, B2B, SaaS
  finance: finance, money, banking, savings, investing, stocks, cryptocurrency, credit cards, loans, mortgages,
    insurance, taxes, budgeting, pensions, real estate, banks, investments, trading, crypto, credit, accounting,
    economics, property
  work: business, marketing, startups, careers, productivity, office supplies, stationery, printing, office, jobs,
    entrepreneurship, management
  home: tools, hardware,
    home, furniture, interior design, kitchen, appliances, bedding, lighting, cleaning, DIY, tools and hardware,
    plumbing, gardening, plants, flowers, weddings, family, parenting, baby products, toys, Lego, house, decor, home
    stuff, mattresses, sofas, rugs, cookware, renovation, garden, houseplants, baby, kids, glue guns, wine glasses
  entertainment: entertainment, movies, cinema, television, streaming, comedy, drama, action and adventure, thrillers,
    mystery, crime fiction, horror, science fiction, fantasy, romance novels, animation, anime, comics, documentaries,
    theatre, celebrities, news, podcasts, books, reading, biographies, poetry, festivals, films, TV, Netflix, shows,
    sci-fi, action, adventure, romance, crime, true crime, fiction, novels, literature, audiobooks, magazines, manga,
    cartoons, musicals, theater, stand-up, satire, westerns, Star Wars, Marvel, media, videos, DVDs
  games: games, video games, gaming, consoles, board games, card games, chess, puzzles, crosswords, quizzes, esports,
    Minecraft, Nintendo, PlayStation, Xbox, Pokemon, role-playing, tabletop, jigsaws, sudoku, war games
  music: CDs,
    music, concerts, rock, pop, jazz, blues, classical music, opera, hip hop, rap, country music, folk, electronic
    music, reggae, soul, vinyl records, singing, dancing, musical instruments, guitar, piano, violin, drums, songs,
    bands, indie, metal, punk, techno, K-pop, R&B, easy listening, dance, ballet, choir, karaoke, DJ, ukulele, bass,
    saxophone, records
  crafts: art, painting, drawing, design, photography, writing, crafts, knitting, crochet, sewing, pottery, woodworking,
    antiques, collecting, architecture, origami, quilting, embroidery, yarn, calligraphy, sketching, ceramics,
    carpentry, scrapbooking, stamps, coins, model trains
  education: education, learning, online courses, university, exams, tutoring, languages, learning Spanish, science,
    maths, astronomy, history, philosophy, volunteering, school, college, studying, courses, lessons, teaching, math,
    physics, chemistry, biology, geography, psychology, space, genealogy, French, German
  cars: cars, automotive, driving, electric vehicles, trucks, motorcycles, tyres, car repair, automobiles, autos,
    vehicles, motoring, motorbikes, tires, EVs
  pets: pets, pet supplies, animals, dogs, puppies, cats, kittens, rabbits, horses, birds, aquariums, vets, puppy, fish,
    hamsters, reptiles, parrots
cue:
  dislike: no, not, never, nor, neither, none, nothing, nope, non, anti, ex, zero, dont, doesnt, didnt, cant, cannot,
    wont, isnt, without, except, excluding, dislike, disliked, hate, hated, hating, detest, loathe, despise, averse,
    aversion, avoid, avoiding, avoided, boycott, boycotting, shun, refuse, reject, oppose, against, quit, quitting,
    stop, stopped, stopping, give up, gives up, giving up, gave up, given up, ditching, kicking, abstaining, cutting,
    cut down, cut back, cut out, reducing, less, fewer, least, off, over, done with, away from, clear of, break from,
    sick of, tired of, fed up, bored, boring, uninterested, disinterested, lost interest, used to, former, formerly,
    afraid, scared, fear, phobia, allergic to, rarely, hardly, barely, too much, too many, blocked, block, blocklist,
    blacklist, exclude, excluded, exclusion, unsubscribed, unsubscribe, unfollowed, opt out, opted out, optout, muted,
    mute, hidden, hide, ignored, ignore, unwanted, banned, negative
  like: like, liked, love, loved, loving, enjoy, enjoyed, adore, prefer, preferred, preference, into, keen on, fan,
    interest, interested, passion, passionate about, hobby, hobbies, pastime, timepass, favourite, favorite, fave, fav,
    cannot get enough of, can not get enough of, nothing beats, enthusiast, lover
  filler: most, more, always, often, usually, lots, best, great, start, started,
    i, im, m, am, s, my, me, we, he, she, they, a, an, the, and, or, of, in, on, for, to, with, at, about, is,
    are, do, does, it, that, them, really, very, also, too, so, much, big, huge, mostly, especially, all, any, anything,
    everything, anymore, longer, thanks, thing, stuff, please, ads, going, playing, watching, listening, making, doing,
    buying, eating, staying, trying, stand, care, want, new, old, good, cheap, budget, luxury, fresh, live, local,
    modern, classic, retro, vintage, personal, online, indoor, winter, summer, water, supplies, products, equipment,
    gear, training, other, etc
neutral:
  answers: female, male, woman, man, yes, true, false, unknown, mobile, desktop, student, employed, adult, time slots
