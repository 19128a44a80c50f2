-- A pilot database of schema version 1, filled in by a script: no row is a person.
-- Never regenerate it. It shows that later releases still open what users have stored.
PRAGMA application_id = 1129599571;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE answers (
    participant INTEGER NOT NULL REFERENCES participants,
    question TEXT NOT NULL,
    answer TEXT NOT NULL,             -- the label; the multi-select has a row for each tick
    PRIMARY KEY (participant, question, answer)
) WITHOUT ROWID;
INSERT INTO "answers" VALUES(1,'adult','Yes');
INSERT INTO "answers" VALUES(1,'age_band','35-44');
INSERT INTO "answers" VALUES(1,'comparison_1','Neither agree nor disagree');
INSERT INTO "answers" VALUES(1,'comparison_2','Strongly disagree');
INSERT INTO "answers" VALUES(1,'comparison_3','Prefer not to say');
INSERT INTO "answers" VALUES(1,'explanation_1','Prefer not to say');
INSERT INTO "answers" VALUES(1,'explanation_2','Strongly agree');
INSERT INTO "answers" VALUES(1,'explanation_3','Disagree');
INSERT INTO "answers" VALUES(1,'factors','Design');
INSERT INTO "answers" VALUES(1,'gender','Prefer not to say');
INSERT INTO "answers" VALUES(1,'intention_1','Strongly agree');
INSERT INTO "answers" VALUES(1,'intention_2','Neither agree nor disagree');
INSERT INTO "answers" VALUES(1,'intention_3','Strongly agree');
INSERT INTO "answers" VALUES(1,'interest','Home');
INSERT INTO "answers" VALUES(1,'message_1','Strongly disagree');
INSERT INTO "answers" VALUES(1,'message_2','Prefer not to say');
INSERT INTO "answers" VALUES(1,'message_3','Neither agree nor disagree');
INSERT INTO "answers" VALUES(1,'online','Yes');
INSERT INTO "answers" VALUES(1,'relevance_1','Neither agree nor disagree');
INSERT INTO "answers" VALUES(1,'relevance_2','Disagree');
INSERT INTO "answers" VALUES(1,'relevance_3','Strongly disagree');
INSERT INTO "answers" VALUES(2,'adult','Yes');
INSERT INTO "answers" VALUES(2,'age_band','45-54');
INSERT INTO "answers" VALUES(2,'comparison_1','Prefer not to say');
INSERT INTO "answers" VALUES(2,'comparison_2','Disagree');
INSERT INTO "answers" VALUES(2,'comparison_3','Strongly agree');
INSERT INTO "answers" VALUES(2,'explanation_1','Prefer not to say');
INSERT INTO "answers" VALUES(2,'explanation_2','Agree');
INSERT INTO "answers" VALUES(2,'explanation_3','Neither agree nor disagree');
INSERT INTO "answers" VALUES(2,'factors','Relevance');
INSERT INTO "answers" VALUES(2,'gender','Prefer not to say');
INSERT INTO "answers" VALUES(2,'intention_1','Agree');
INSERT INTO "answers" VALUES(2,'intention_2','Strongly agree');
INSERT INTO "answers" VALUES(2,'intention_3','Strongly disagree');
INSERT INTO "answers" VALUES(2,'interest','Cars');
INSERT INTO "answers" VALUES(2,'message_1','Strongly disagree');
INSERT INTO "answers" VALUES(2,'message_2','Neither agree nor disagree');
INSERT INTO "answers" VALUES(2,'message_3','Strongly disagree');
INSERT INTO "answers" VALUES(2,'online','Yes');
INSERT INTO "answers" VALUES(2,'relevance_1','Agree');
INSERT INTO "answers" VALUES(2,'relevance_2','Strongly disagree');
INSERT INTO "answers" VALUES(2,'relevance_3','Agree');
INSERT INTO "answers" VALUES(3,'adult','Yes');
INSERT INTO "answers" VALUES(3,'age_band','35-44');
INSERT INTO "answers" VALUES(3,'comparison_1','Neither agree nor disagree');
INSERT INTO "answers" VALUES(3,'comparison_2','Strongly disagree');
INSERT INTO "answers" VALUES(3,'comparison_3','Strongly disagree');
INSERT INTO "answers" VALUES(3,'explanation_1','Strongly agree');
INSERT INTO "answers" VALUES(3,'explanation_2','Agree');
INSERT INTO "answers" VALUES(3,'explanation_3','Strongly agree');
INSERT INTO "answers" VALUES(3,'factors','Design');
INSERT INTO "answers" VALUES(3,'gender','Another gender');
INSERT INTO "answers" VALUES(3,'intention_1','Prefer not to say');
INSERT INTO "answers" VALUES(3,'intention_2','Strongly agree');
INSERT INTO "answers" VALUES(3,'intention_3','Neither agree nor disagree');
INSERT INTO "answers" VALUES(3,'interest','Education');
INSERT INTO "answers" VALUES(3,'message_1','Neither agree nor disagree');
INSERT INTO "answers" VALUES(3,'message_2','Agree');
INSERT INTO "answers" VALUES(3,'message_3','Neither agree nor disagree');
INSERT INTO "answers" VALUES(3,'online','Yes');
INSERT INTO "answers" VALUES(3,'relevance_1','Agree');
INSERT INTO "answers" VALUES(3,'relevance_2','Prefer not to say');
INSERT INTO "answers" VALUES(3,'relevance_3','Agree');
INSERT INTO "answers" VALUES(4,'adult','Yes');
INSERT INTO "answers" VALUES(4,'age_band','45-54');
INSERT INTO "answers" VALUES(4,'comparison_1','Strongly agree');
INSERT INTO "answers" VALUES(4,'comparison_2','Agree');
INSERT INTO "answers" VALUES(4,'comparison_3','Prefer not to say');
INSERT INTO "answers" VALUES(4,'explanation_1','Disagree');
INSERT INTO "answers" VALUES(4,'explanation_2','Prefer not to say');
INSERT INTO "answers" VALUES(4,'explanation_3','Disagree');
INSERT INTO "answers" VALUES(4,'factors','Message');
INSERT INTO "answers" VALUES(4,'gender','Female');
INSERT INTO "answers" VALUES(4,'intention_1','Agree');
INSERT INTO "answers" VALUES(4,'intention_2','Prefer not to say');
INSERT INTO "answers" VALUES(4,'intention_3','Disagree');
INSERT INTO "answers" VALUES(4,'interest','Technology');
INSERT INTO "answers" VALUES(4,'message_1','Strongly disagree');
INSERT INTO "answers" VALUES(4,'message_2','Prefer not to say');
INSERT INTO "answers" VALUES(4,'message_3','Strongly disagree');
INSERT INTO "answers" VALUES(4,'online','Yes');
INSERT INTO "answers" VALUES(4,'relevance_1','Strongly agree');
INSERT INTO "answers" VALUES(4,'relevance_2','Strongly agree');
INSERT INTO "answers" VALUES(4,'relevance_3','Agree');
INSERT INTO "answers" VALUES(7,'adult','Yes');
INSERT INTO "answers" VALUES(7,'age_band','35-44');
INSERT INTO "answers" VALUES(7,'gender','Female');
INSERT INTO "answers" VALUES(7,'interest','Education');
INSERT INTO "answers" VALUES(7,'online','Yes');
CREATE TABLE impressions (
    participant INTEGER NOT NULL REFERENCES participants,
    rank INTEGER NOT NULL,            -- 1 is the recommended ad
    ad_id TEXT NOT NULL,
    brand TEXT NOT NULL,
    message TEXT NOT NULL,
    reason TEXT,
    writer TEXT,
    fallback INTEGER NOT NULL,        -- the design's writer was slow, failed, or broke a rule
    clicked INTEGER NOT NULL DEFAULT 0,
    dwell_seconds REAL,               -- time on screen; null without JavaScript
    PRIMARY KEY (participant, rank)
) WITHOUT ROWID;
INSERT INTO "impressions" VALUES(1,1,'ad128','Lanesure','Safe drivers save up to 30% on car insurance with Lanesure.','We put this ad first because we think you are more likely to click on it, and it has a more upbeat tone.','template',0,1,0.1);
INSERT INTO "impressions" VALUES(1,2,'ad021','Palmetto Cove','Relax at the Palmetto Cove beach resort, where your fourth night is free until June 30.','We think you are less likely to click on this ad than on our top pick.','template',0,0,NULL);
INSERT INTO "impressions" VALUES(1,3,'ad121','Voltara','Drive the electric Voltara hatchback 310 miles on a charge, from $27,900.','We think you are less likely to click on this ad than on our top pick.','template',0,0,NULL);
INSERT INTO "impressions" VALUES(1,4,'ad131','Partsbarn','Partsbarn stocks brakes, batteries and wipers for almost any vehicle.','We think you are less likely to click on this ad than on our top pick.','template',0,0,NULL);
INSERT INTO "impressions" VALUES(1,5,'ad023','Farelark','Never overpay for a flight again: Farelark alerts you when fares drop.','We think you are less likely to click on this ad than on our top pick.','template',0,0,NULL);
INSERT INTO "impressions" VALUES(2,1,'ad040','Denim Forge','Jeans that never fit? Denim Forge cuts each pair to your measurements for $98.',NULL,NULL,0,0,0.1);
INSERT INTO "impressions" VALUES(2,2,'ad088','Glowmere','Glowmere lamps fill your living room with warm light and are 25% off until November 30.',NULL,NULL,0,1,NULL);
INSERT INTO "impressions" VALUES(2,3,'ad041','Loopwear','Loopwear sells pre-loved designer clothes at up to 70% off.',NULL,NULL,0,0,NULL);
INSERT INTO "impressions" VALUES(2,4,'ad138','Finflow','Finflow aquarium starter kits are 20% off until July 31.',NULL,NULL,0,0,NULL);
INSERT INTO "impressions" VALUES(2,5,'ad068','Debtless','Debt is stressful. Debtless rolls your loans into one monthly payment.',NULL,NULL,0,0,NULL);
INSERT INTO "impressions" VALUES(3,1,'ad112','Brightquill','Picked for your interest in education: Write your first novel with a Brightquill online course, 40% off with code CHAPTER.','We looked at all of the ads on our short list and put this one first because it fits your interest in education.','template',0,1,0.0);
INSERT INTO "impressions" VALUES(3,2,'ad118','Datadojo','Picked for your interest in education: Get a Datadojo certificate in data analysis for $149.','This ad came lower because its tone is less upbeat than that of our top pick.','template',0,0,NULL);
INSERT INTO "impressions" VALUES(3,3,'ad128','Lanesure','Safe drivers save up to 30% on car insurance with Lanesure.','This ad does not fit your interest in education as well as our top pick.','template',0,0,NULL);
INSERT INTO "impressions" VALUES(3,4,'ad046','Rainhaven','Stay dry in style with a Rainhaven coat and take $25 off with code DRIZZLE.','This ad does not fit your interest in education as well as our top pick.','template',0,0,NULL);
INSERT INTO "impressions" VALUES(3,5,'ad131','Partsbarn','Partsbarn stocks brakes, batteries and wipers for almost any vehicle.','This ad does not fit your interest in education as well as our top pick.','template',0,0,NULL);
INSERT INTO "impressions" VALUES(4,1,'ad098','Tunegrove','Enjoy three months of ad-free music on Tunegrove with code PLAY3.',NULL,NULL,0,0,0.1);
INSERT INTO "impressions" VALUES(4,2,'ad079','Lapwing','Leaky goggles are the worst. Lapwing swim goggles seal tight for $22.',NULL,NULL,0,1,NULL);
INSERT INTO "impressions" VALUES(4,3,'ad096','Warmwick','Cut heating bills by up to 18% with the Warmwick smart thermostat.',NULL,NULL,0,0,NULL);
INSERT INTO "impressions" VALUES(4,4,'ad072','Shieldwell','Protect what you own with Shieldwell renters insurance, 10% off when you join by August 31.',NULL,NULL,0,0,NULL);
INSERT INTO "impressions" VALUES(4,5,'ad056','Voltling','The pocket-sized Voltling charger powers your phone and laptop for $34.99.',NULL,NULL,0,0,NULL);
INSERT INTO "impressions" VALUES(7,1,'ad107','Grimtales','Murder, lies and cold cases: the Grimtales podcast returns on September 1.',NULL,NULL,0,0,NULL);
INSERT INTO "impressions" VALUES(7,2,'ad057','Renewtronic','Renewtronic refurbished tablets cost 45% less than new and carry a two-year warranty.',NULL,NULL,0,0,NULL);
INSERT INTO "impressions" VALUES(7,3,'ad002','Crumbwell','Crumbwell bakes sourdough overnight and delivers it warm by breakfast for $6.50 a loaf.',NULL,NULL,0,0,NULL);
INSERT INTO "impressions" VALUES(7,4,'ad093','Handyheron','Blocked drain or broken tap? Handyheron sends a plumber within two hours.',NULL,NULL,0,0,NULL);
INSERT INTO "impressions" VALUES(7,5,'ad035','Nourishly','Nourishly pairs you with a dietitian who builds a plan around food you love.',NULL,NULL,0,0,NULL);
CREATE TABLE participants (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL UNIQUE,     -- hash of the browser's random cookie
    code TEXT UNIQUE,                 -- the random completion code
    step TEXT NOT NULL CHECK (step IN ('profile', 'site', 'questions', 'done', 'ineligible', 'withdrawn')),
    "group" TEXT,                     -- kept after withdrawal, so that blocks and counts stay right
    allocation INTEGER UNIQUE,        -- 0 for the first person randomised, 1 for the next
    category TEXT,
    shown_at REAL,
    page_seconds REAL
);
INSERT INTO "participants" VALUES(1,'619d1a1af551132cb944933e8618acbf66f520e5a21c0a461ce95eb66666bd6b','YMQMQS9Q2R3Z','done','treatment',0,'finance',NULL,0.1);
INSERT INTO "participants" VALUES(2,'5ba47fe1490969a12e1c498146a363a7c828af3aa28f49769bd1e3c28278078f','9Y79SSG7VRJ3','done','control',1,'technology',NULL,0.2);
INSERT INTO "participants" VALUES(3,'5286fc0180fa89c9ee83d540408782c7dd4a37db1eff3b27bbbd7aad78a8dabd','SDSWT2SS35VK','done','treatment',2,'health',NULL,0.2);
INSERT INTO "participants" VALUES(4,'12b1e29d5097c73edb37e2a75a1ea6bec05b1896168ffc48a77bec11dbed4849','MZ9RDWB9QVSK','done','control',3,'home',NULL,0.2);
INSERT INTO "participants" VALUES(5,'02e31c689cb7315d020a5d997644eb4633bd26653544dec1f857166c07240ebc',NULL,'ineligible',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "participants" VALUES(6,'7f27e3eb8592d08c58d4281f2fefd186eecb1fe034041139bebbdf5b93ff2f51','HTDXRJRX2SE6','withdrawn','treatment',4,NULL,NULL,NULL);
INSERT INTO "participants" VALUES(7,'46ae73059ace39364248d997acbbefe955964cb843bfb348064f1e4c4cb23bfe','K3SJBRGU84HT','site','control',5,'finance',1.79880015188534450533e+09,NULL);
CREATE TABLE trial (
    design TEXT NOT NULL,             -- JSON
    model TEXT NOT NULL,              -- fingerprint
    ads TEXT NOT NULL,                -- fingerprint
    pilot INTEGER NOT NULL,
    started TEXT NOT NULL DEFAULT CURRENT_DATE
);
INSERT INTO "trial" VALUES('{"groups":{"treatment":{"ads":"pipeline","aliases":[]},"control":{"ads":"random","aliases":[]}},"group_column":"group","site":{"title":"A short study of online advertising","consent":"We are studying how people feel about the ads that websites choose for them. You will answer three\nquestions about yourself, look at a mock web page with five ads, and tell us what you thought of them.\nIt takes about ten minutes. Chance decides which version of the page you see. Nothing is for sale.\n\nWe record your answers, the ads that you saw, which ones you clicked and how long you looked at them.\nWe do not record your name, your IP address or your browser. One cookie keeps your place in the study.\n\nTaking part is your choice, and you can stop at any time. At the end you get a code with which you\ncan delete everything that you gave us.\n","contact":"","pilot":false,"block_size":2,"categories":["food","travel","health","fashion","technology","finance","sports","home","entertainment","education","cars","pets"],"category_field":"site_category","text_column":"","writer":"template","writer_seconds":20.0,"embedder":"tfidf"},"eligibility":{"adult":{"labels":["Yes","No"],"codes":[],"aliases":{},"missing":[],"text":"Are you 18 or older?","column":"","accept":["Yes"]},"online":{"labels":["Yes","No"],"codes":[],"aliases":{},"missing":[],"text":"Do you use websites or social media in most weeks?","column":"","accept":["Yes"]}},"profile":{"gender":{"labels":["Female","Male","Another gender"],"codes":[],"aliases":{"Other":"Another gender"},"missing":[],"text":"What is your gender?","column":"","field":"","values":[],"text_only":false},"age_band":{"labels":["18-24","25-34","35-44","45-54","55+"],"codes":[],"aliases":{},"missing":[],"text":"How old are you?","column":"","field":"age_band","values":[],"text_only":false},"interest":{"labels":["Food","Travel","Health","Fashion","Technology","Finance","Sports","Home","Entertainment","Education","Cars","Pets"],"codes":[],"aliases":{},"missing":[],"text":"Which of these topics interests you most?","column":"","field":"interest","values":["food","travel","health","fashion","technology","finance","sports","home","entertainment","education","cars","pets"],"text_only":false}},"scale":{"labels":["Strongly disagree","Disagree","Neither agree nor disagree","Agree","Strongly agree"],"codes":[],"aliases":{"Neutral":"Neither agree nor disagree"},"missing":[]},"constructs":{"relevance":{"title":"Ad relevance","items":{"relevance_1":{"text":"The recommended ad was about something that I care about.","column":"","hypothetical":""},"relevance_2":{"text":"The recommended ad suited a person like me.","column":"","hypothetical":""},"relevance_3":{"text":"The recommended ad offered something that I could use.","column":"","hypothetical":""}},"reversed":[],"descriptive":false,"scale":null},"intention":{"title":"Intention to click","items":{"intention_1":{"text":"On a real website, I would click the recommended ad.","column":"","hypothetical":""},"intention_2":{"text":"I would like to find out more about what it offers.","column":"","hypothetical":""},"intention_3":{"text":"I would consider trying what it offers.","column":"","hypothetical":""}},"reversed":[],"descriptive":false,"scale":null},"explanation":{"title":"Explanation","items":{"explanation_1":{"text":"The explanation made clear why this ad was picked for me.","column":"","hypothetical":"An explanation would make clear why this ad was picked for me."},"explanation_2":{"text":"The explanation made me more willing to look at the ad.","column":"","hypothetical":"An explanation would make me more willing to look at the ad."},"explanation_3":{"text":"The explanation gave me more trust in how the ad was picked.","column":"","hypothetical":"An explanation would give me more trust in how the ad was picked."}},"reversed":[],"descriptive":true,"scale":null},"comparison":{"title":"Relevance against other ads","items":{"comparison_1":{"text":"The recommended ad suited me better than the four that were left out.","column":"","hypothetical":""},"comparison_2":{"text":"Of the five ads, I would have picked the same one.","column":"","hypothetical":""},"comparison_3":{"text":"The recommended ad fitted me better than the ads that I usually see.","column":"","hypothetical":""}},"reversed":[],"descriptive":false,"scale":null},"message":{"title":"Message quality","items":{"message_1":{"text":"The wording of the recommended ad was easy to follow.","column":"","hypothetical":""},"message_2":{"text":"I could tell at once what was on offer.","column":"","hypothetical":""},"message_3":{"text":"The wording made the offer sound appealing.","column":"","hypothetical":""}},"reversed":[],"descriptive":false,"scale":null}},"factors":{"labels":["Relevance","Message","Brand","Design","Explanation","Transparency"],"codes":[],"aliases":{},"missing":[],"text":"Which of these affect whether you click an ad?","column":"","other":false},"explanation_column":"explanation","keep_unfinished":false,"min_answered":0.5,"smallest_effect":0.3}','e89f495fdf23f765','0bf7c1d00d22ee801075a8982594dd0aa7e9ea66c76f5f9fc97c7a983189f275',1,'2027-01-01');
COMMIT;
